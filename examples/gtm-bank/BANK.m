BANK ; A small bank. Amounts are in cents.
 quit
 ;
BALANCE(account) ; The bank's own logic, which the view calls.
 new posting,sum
 set posting="",sum=$piece(^ACCOUNT(account),"|",3)
 for  set posting=$order(^POSTING(account,posting)) quit:posting=""  set sum=sum+$piece(^(posting),"|",2)
 quit sum/100
 ;
FOUND ; 20 clients with two accounts each. One has 22 phones, and one a bad date of birth.
 new client,i
 for client=1:1:20 do
 . set ^CLIENT(client)="Client "_client_"|"_(40000+(client*500))_"|RISK-"_(client#3)
 . set ^CLIENT(client,"ADDR")=client_" High Street|"_$piece("Leeds,York,Hull",",",client#3+1)
 . for i=1:1:$select(client=2:22,1:2) set ^CLIENT(client,"PHONE",i)="0113 496 "_$extract(10000+(client*30)+i,2,5)_"|"_$select(i=1:"home",1:"work")
 . for i=0,1 set ^ACCOUNT(100+(client*2)+i)=client_"|"_(60000+client)_"|10000"
 set ^CLIENT("NEXT")=21,$piece(^CLIENT(7),"|",2)="31/02/1980"
 quit
 ;
TELLER ; Moves money between accounts until ^CLOSED is set.
 new amount,from,to
 for  quit:$data(^CLOSED)  do  hang .02
 . set from=102+$random(40),to=102+$random(40),amount=1+$random(5000)
 . tstart ():serial
 . do POST(from,-amount),POST(to,amount)
 . if $random(10) tcommit  quit
 . trollback
 quit
POST(account,amount) ;
 set ^POSTING(account,$order(^POSTING(account,""),-1)+1)=$horolog_"|"_amount
 quit
 ;
HISTORY ; Every balance that each account has had, in order.
 new account,posting,sum
 set account=""
 for  set account=$order(^ACCOUNT(account)) quit:account=""  do
 . set posting="",sum=$piece(^ACCOUNT(account),"|",3)
 . write account,"|",sum,!
 . for  set posting=$order(^POSTING(account,posting)) quit:posting=""  set sum=sum+$piece(^(posting),"|",2) write account,"|",sum,!
 quit
