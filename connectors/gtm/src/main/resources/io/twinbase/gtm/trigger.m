 ; The body of each trigger. The lines above it name the view, the first keys that are bound, and the target of the
 ; update. They list the view's nodes that it hits, which are none if it is to a node that a computed column reads.
 ; Their label look reads the row under k into v.
 ;
changed ; A SET has happened by now, and a KILL is yet to.
 quit:$data(^twinbaseSync(sync,"trying"))
 set op=$ztriggerop
 if op="S",image="",bound=keys do note("U") quit
 if 'bound do all("W") quit
 ; Many more could make the application's transaction too large.
 set left=1001
 do walk(bound+1)
 do:left<1 all("?")
 quit
all(kind) ; Says that any row may have changed, and with an image's tag that a journal lacks how.
 do open($select(hit="":"R",1:kind)),put(image):image'="",close
 quit
 ;
visit ; Notes what the update makes of the row under k.
 new hits,i,others,results,v
 quit:$increment(left,-1)<1
 do look
 set (hits,others)=0
 for i=1:1:nodes if $data(v(i)) do
 . if hit'[(","_i_",") set others=others+1 quit
 . ; A value that is too long for one block is not in its node yet.
 . set hits=hits+1,v(i)=$ztvalue kill:op'="S" v(i)
 quit:'$select(hit="":others,1:hits)
 if '$data(v) do note("D") quit
 if image'="",computed do foresee quit:'$data(v)
 do note($select(op="S"&'others&'$ztdata:"I",1:"U"))
 quit
 ;
foresee ; Computes the columns as they will be after the update.
 new blind,i,tlevel
 set tlevel=$tlevel
 tstart ():serial
 set ^twinbaseSync(sync,"trying")=1
 ; A second error would roll back the transaction of an application that is handling one.
 set blind=$select($ecode'="":"the application was handling an error",1:"")
 ; Nor can an expression see such a value, and it would give a wrong result without a word.
 if op="S",$zlength($ztvalue)>255,$get(@target)'=$ztvalue set blind="a value of several blocks was being set"
 if op'="S" kill:op="K" @target zkill:op="ZK" @target kill v do look
 if $data(v) for i=1:1:computed set results(i)=$select(blind'="":"?"_blind,1:$$compute(expression(i)))
 trollback tlevel
 quit
 ;
note(kind) ; Logs a row's key, and for a journal its image.
 new i
 do open(kind)
 for i=1:1:keys do put(k(i))
 if image'="",kind'="D" do
 . do put(image)
 . for i=1:1:nodes do put($get(v(i)))
 . for i=1:1:computed do put(results(i))
 do close
 quit
 ;
open(kind) ; Transactions meet on the counter, so entries are numbered in the order of their commits, without holes.
 set entry=$increment(^twinbaseLog(sync)),part=0,rest=$zut_" "_kind_view
 quit
put(text) ; An entry is cut into parts that fit the smallest usual record.
 new i
 set rest=rest_$zlength(text)_":"
 for i=1:200:$zlength(text)+1 set rest=rest_$zextract(text,i,i+199) for  quit:$zlength(rest)'>200  do
 . set ^twinbaseLog(sync,entry,$increment(part))=$zextract(rest,1,200),rest=$zextract(rest,201,999)
 quit
close ; The last part, which is mostly the only one, lies in the entry's own node.
 set ^twinbaseLog(sync,entry)=rest
 quit
 ;
