-- dbt: monthly revenue with a running total and the change on the month before.
select to_char(occurred_at, 'YYYY-MM') as month,
       sum(amount) as revenue,
       sum(sum(amount)) over (order by to_char(occurred_at, 'YYYY-MM')) as running_total,
       sum(amount) - lag(sum(amount)) over (order by to_char(occurred_at, 'YYYY-MM')) as change
from events
where type = 'purchase'
group by 1
order by 1;
