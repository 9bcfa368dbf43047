# Django keeps its defaults in the models, so a user who signs up at the storefront needs them here.
s/on_insert: {password: '!'}/on_insert: {password: '!', first_name: '', last_name: '', is_active: true, is_staff: false, is_superuser: false, date_joined: now}/
# The same goes for the column that Django's second release adds.
/^  shop_order:/a\    on_insert: {gift_wrap: false}
