 ; What the agent and the triggers share. A view is a few variables that hold references in terms of k(1), k(2)...:
 ; node(i) for each of its nodes, and for each key its level(i), the parent(i) above that, and its depth(i).
 ; Only those, which the configuration gives, are ever evaluated. Keys and values stay in variables.
 ;
walk(i) ; Does visit for each key under the first i-1, while any are left. With after(), it starts behind that key.
 if i>keys do visit quit
 if $data(after(i)) set k(i)=after(i) kill after(i) do:i<keys walk(i+1)
 if '$data(k(i)) set k(i)="" if $data(@parent(i))>1,$qsubscript($query(@parent(i)),depth(i))="" do walk(i+1)
 for  quit:left<1  set k(i)=$order(@level(i)) quit:k(i)=""  do walk(i+1)
 kill k(i)
 quit
 ;
compute(%twx) ; "=" and an expression's value, or "!" and its error. Whatever it writes is undone.
 new result,status,tlevel
 set status=$zstatus,tlevel=$tlevel
 tstart ():serial
 set result=$$guarded()
 trollback tlevel
 set $zstatus=status
 quit result
guarded() ; Turns an error at any depth into a result.
 new $etrap,%twk,%twv
 set $etrap="trollback:$tlevel>"_$tlevel_" "_$tlevel_" quit:$stack>"_$stack_"&$quit """" quit:$stack>"_$stack
 set $etrap=$etrap_"  set $ecode="""" quit ""!""_$zstatus"
 merge %twk=k,%twv=v
 quit "="_$$isolated()
isolated() ; The expression may set or kill any variable.
 new (%twk,%twv,%twx)
 quit @%twx
