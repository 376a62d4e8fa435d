-- dbt: a mart of orders by quarter and status.
select extract(year from placed_at) as order_year, extract(quarter from placed_at) as order_quarter,
       status, count(*) as orders, count(coupon) as with_coupon,
       sum(round(total / (1 + tax_rate), 2)) as net_revenue,
       avg(extract(epoch from shipped_at - placed_at) / 3600)::numeric(8, 1) as hours_to_ship
from orders
group by 1, 2, 3
order by 1, 2, 3;
