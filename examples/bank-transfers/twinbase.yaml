name: bank
stores:
  postgres: ${env:POSTGRES_URL}
  mongodb: ${env:MONGODB_URL}
  mariadb: ${env:MARIADB_URL}
mappings:
  # Both sides move money, so a balance replicates as the amount by which it has changed.
  checking: {between: [postgres.checking, mongodb.checking], merge: {balance: sum}}
  savings: {between: [postgres.savings, mongodb.savings], merge: {balance: sum}}
  # A warehouse that only adds things up.
  checking_copy: {from: postgres.checking, to: mariadb.checking}
  savings_copy: {from: postgres.savings, to: mariadb.savings}
