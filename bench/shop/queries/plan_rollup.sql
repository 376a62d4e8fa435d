-- dbt: purchases by plan and category, with subtotals.
select users.plan, products.category, grouping(users.plan, products.category) as level,
       count(*) as purchases, sum(events.amount) as revenue,
       sum(events.quantity * products.price) as list_value
from events
inner join users on events.user_id = users.id
inner join products on events.product_id = products.id
where events.type = 'purchase'
group by rollup (users.plan, products.category)
order by 1, 2;
