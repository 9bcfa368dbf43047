name: shop
server:
  tokens:
    app: ${env:SHOP_TOKEN}
gateway: shop
stores:
  shop: ${env:SQL_URL}
  wide: ${env:NOSQL_URL}
mappings:
  product: {between: [shop.product, wide.product]}
  customer: {between: [shop.customer, wide.customer]}
  purchase: {between: [shop.purchase, wide.purchase]}
