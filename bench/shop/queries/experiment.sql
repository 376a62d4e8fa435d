-- dbt: one arm of an experiment by day in another time zone, with several distinct counts.
select (occurred_at at time zone 'America/New_York')::date as date_day,
       count(distinct session_id) as sessions,
       count(distinct user_id) as users,
       count(distinct case when type = 'purchase' then session_id end) as buying_sessions,
       coalesce(sum(case when type = 'purchase' then amount end), 0) as revenue
from events
where properties @> '{"experiment": {"checkout": "one_page"}}' and occurred_at >= '2025-07-01'
group by 1
order by 1;
