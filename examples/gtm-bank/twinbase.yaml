name: bank
stores:
  bank:
    url: ${env:BANK_URL}              # as in gtm:ssh core.example.com /opt/bank/mumps
    views:
      client:
        global: ^CLIENT(id)
        delimiter: '|'
        columns:
          id: {type: integer, except: NEXT}
          name: {piece: 1}
          born: {piece: 2, type: date, invalid: blank}
          street: {node: ADDR, piece: 1}
          city: {node: ADDR, piece: 2}
      phone:
        global: ^CLIENT(client_id,"PHONE",seq)
        delimiter: '|'
        columns:
          client_id: integer
          seq: integer
          number: {piece: 1}
          kind: {piece: 2}
      account:
        global: ^ACCOUNT(id)
        delimiter: '|'
        columns:
          id: integer
          client_id: {piece: 1, type: integer}
          opened: {piece: 2, type: date}
          balance:
            compute: $$BALANCE^BANK({id})
            type: decimal(14,2)
            reads: [^POSTING(id)]
            history: true
  ods: ${env:ODS_URL}
mappings:
  clients:
    between: [bank.client, ods.client]
    journal: ods.client_journal
  phones:
    between: [bank.phone, ods.phone]
  accounts:
    from: bank.account
    to: ods.account
    journal: ods.account_journal
