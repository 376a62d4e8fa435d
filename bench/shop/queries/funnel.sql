-- dbt: sessions, and the share of them that reaches each step.
with sessions as (
    select session_id, device,
           bool_or(type = 'product_view') as viewed,
           bool_or(type = 'add_to_cart') as added,
           bool_or(type = 'purchase') as purchased,
           max(occurred_at) - min(occurred_at) as duration
    from events
    where occurred_at >= '2025-10-01' and not is_bot
    group by 1, 2
)
select device, count(*) as sessions,
       count(*) filter (where viewed) as viewed,
       count(*) filter (where added) as added,
       round(100.0 * count(*) filter (where purchased) / nullif(count(*), 0), 2) as conversion,
       avg(duration) as duration
from sessions
group by 1
order by 1;
