 ; Twinbase's end of the pipe. A request is a list of strings, of which the first names a label here; so is a reply.
 ; All input comes before a transaction and all output after it, since GT.M may start one over.
 ;
serve(marker,sync) ; Whatever is written outside two markers is no part of a reply.
 use $principal:(nowrap:ichset="M":ochset="M")
 set n=0 do reply("ok")
 for  do request
request new (marker,sync)
 set (at,n,size)=0,status="ok"
 for i=1:1:$$take() set in(i)=$$take()
 halt:$$take()'=marker  ; It was cut short.
 do perform
 lock
 do reply(status)
 quit
perform new $etrap
 set $etrap="trollback:$tlevel  zgoto "_$zlevel_":failed^"_$text(+0)
 do @$$next()
 quit
failed set:status="ok" status="error",n=1,out(1)=$zstatus_$select($zstatus["-SETECODE,":": "_$piece($ecode,",",2),1:"")
 set $ecode=""
 quit
refuse(why,detail) set status=why,n=1,out(1)=detail,$ecode=",Utwinbase,"
 ;
take() ; A line begins with = if it ends its string, with / if a line feed follows, and else with +.
 new block,line,text
 set (block,text)=""
 for  read line halt:$zeof  set block=block_$zextract(line,2,9000) quit:$zextract(line)="="  do
 . set:$zextract(line)="/" block=block_$char(10)
 . set:$zlength(block)>8000 text=text_block,block=""
 quit text_block
next() quit in($increment(at))
list(name) ; Reads a count, and that many strings.
 new i
 kill name
 for i=1:1:$$next() set name(i)=$$next()
 quit:$quit +$order(name(""),-1)
 quit
put(text) set out($increment(n))=text,size=size+$zlength(text)+16
 quit
reply(status) new i,block
 use $principal
 write !,marker,!,status," ",n,!
 set block=""
 for i=1:1:n do
 . set block=block_$zlength(out(i))_":"
 . if $zlength(block)+$zlength(out(i))>30000 write block,out(i) set block="",$x=0 quit
 . set block=block_out(i)
 write block,marker,!
 quit
 ;
now do put($zut)
 quit
 ;
view ; Reads a view's variables.
 set keys=$$list(.level),nodes=$$list(.node),computed=$$list(.expression)
 do list(.parent),list(.depth)
 quit
scan ; The keys behind a given one.
 do view,list(.after)
 set left=$$next(),whole=0,filter=""
 kill k
 do walk(1)
 quit
select ; The rows under each of some first keys, for which a filter, if there is one, has a wanted value.
 new count,i,most,values,wanted
 do view
 set most=$$next(),filter=$$next(),whole=1,left=1E15
 for i=1:1:$$list(.values) set wanted("="_values(i))=""
 for count=1:1:$$next() do walk($$list(.k)+1) do:size>most refuse("large",most)
 quit
visit new i,v,value
 if filter'="",'$data(wanted("="_$$filtered())) quit
 if 'whole do  quit
 . for i=1:1:nodes if $data(@node(i))#2 do key set left=left-1 quit
 tstart (n,size):(serial:transactionid="batch")
 kill v
 for i=1:1:nodes set value=$get(@node(i)) set:$select(value'="":1,1:$data(@node(i))#2) v(i)=value
 if $data(v) do
 . do key
 . for i=1:1:nodes do put($get(v(i)))
 . for i=1:1:computed do put($$compute(expression(i)))
 tcommit
 set:size>most left=0
 quit
filtered() quit @filter
key new i
 for i=1:1:keys do put(k(i))
 quit
 ;
try ; Takes a transaction's steps, answers another request as if they had landed, and undoes them.
 tstart (at,n,size):serial
 set ^twinbaseSync(sync,"trying")=1
 do steps,@$$next()
 trollback
 quit
commit ; Gives way to the locks of applications that use no transactions.
 new count,epoch,i,name
 for count=1:1:$$next() set name=$$next() do list(.k) lock +@name:0 else  do refuse("busy",$name(@name))
 tstart (at):serial
 do steps
 set epoch=$$next()
 if epoch'="" do
 . do:$get(^twinbaseSync(sync,"epoch"))_" "_$get(^("batch"))'=(epoch_" "_$$next()) refuse("fenced",+$get(^("epoch")))
 . set ^twinbaseSync(sync,"batch")=$$next()
 . kill ^twinbaseSync(sync,"body")
 . for i=1:1:$$next() set ^twinbaseSync(sync,"body",i)=$$next()
 tcommit
 quit
steps new count,name,step
 for count=1:1:$$next() set step=$$next(),name=$$next() do list(.k),@step
 quit
same do:$get(@name)'=$$next() refuse("busy",$name(@name))
 quit
free do:$data(@name)#2 refuse("blocked",$name(@name)_" exists already")
 quit
bare do:$data(@name) refuse("blocked","it cannot be deleted while "_$query(@name)_" lies under it")
 quit
still do:'$$found() refuse("busy",$name(@name))
 quit
parent do:'$$found() refuse("blocked","there is no row at "_$name(@name))
 quit
found() new count,i,others
 set count=0
 for i=1:1:$$list(.others) set count=count+($data(@others(i))#2)
 quit count
drop zkill @name
 quit
store ; Sets some pieces of a node at once. Piece 0 is the whole of it. A node is made only for a value, or if forced.
 new delimiter,forced,i,old,piece,text,value
 set forced=$$next(),(old,text)=$get(@name)
 for i=1:1:$$next() set delimiter=$$next(),piece=$$next(),value=$$next() do
 . if 'piece set text=value quit
 . set:$zpiece(text,delimiter,piece)'=value $zpiece(text,delimiter,piece)=value
 set:forced!(text'=old) @name=text
 quit
 ;
fence new i
 tstart (n):serial
 set ^twinbaseSync(sync,"batch")=+$get(^twinbaseSync(sync,"batch"))
 do put($increment(^twinbaseSync(sync,"epoch"))),put(^("batch"))
 for i=1:1 quit:'$data(^twinbaseSync(sync,"body",i))  do put(^(i))
 tcommit
 quit
fenced do put($data(^twinbaseSync(sync,"epoch"))>0)
 quit
dismiss do put($data(^twinbaseSync(sync))>0)
 kill ^twinbaseSync(sync)
 quit
probe ; Whether the globals of Twinbase's own can hold their largest nodes.
 tstart ():serial
 set (^twinbaseLog(sync,999999999999,99999),^twinbaseSync(sync,"body",99999),^twinbaseSync(sync,"trying"))=$justify("",200)
 trollback
 quit
 ;
triggers ; GT.M writes their definitions.
 if $ztrigger("select",$$next())
 quit
install ; Changes triggers and logs some entries, all at once.
 new i
 tstart (at,n):serial
 for i=1:1:$$next() do:'$ztrigger("item",$$next()) refuse("trigger",$zpiece(in(at)," -",1))
 for i=1:1:$$next() set ^twinbaseLog(sync,$increment(^twinbaseLog(sync)))=$zut_" "_$$next()
 do put(+$get(^twinbaseLog(sync)))
 tcommit
 quit
entries ; The log from a given entry on, as far as it has no hole. Before those comes the number of its last.
 new entry,first,last,part
 set first=$$next(),last=+$get(^twinbaseLog(sync))
 do put(last)
 for entry=first:1:last quit:'$data(^twinbaseLog(sync,entry))!(entry>(first+1)&(size>300000))  do
 . for part=1:1 quit:'$data(^twinbaseLog(sync,entry,part))  do put("+"_^(part))
 . do put("="_$get(^twinbaseLog(sync,entry)))
 ; What has been passed on must outlast a crash.
 view:last>first "jnlflush"
 quit
prune new before,entry
 set before=$$next()
 for  set entry=$order(^twinbaseLog(sync,"")) quit:entry=""!(entry'<before)  kill ^(entry)
 quit
forget do put($data(^twinbaseLog(sync))>0)
 kill ^twinbaseLog(sync)
 quit
 ;
globals new name
 set name="^%"
 for  set name=$order(@name) quit:name=""  do put(name)
 quit
children ; Under each of some nodes, the first few subscripts and the last few, each with the start of its value.
 new count,few,i,level,seen,step
 set level=$$next(),few=$$next()
 for count=1:1:$$next() set keys=$$list(.k)+1 kill seen for step=1,-1 set k(keys)="" for i=1:1:few do  quit:k(keys)=""
 . set k(keys)=$order(@level,step)
 . quit:k(keys)=""
 . quit:$increment(seen(k(keys)))>1
 . do put(count),put(k(keys)),put($data(@level)#2),put($zextract($get(@level),1,4000))
 quit
 ;
