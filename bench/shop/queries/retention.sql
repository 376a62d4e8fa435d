-- dbt: the users of each monthly cohort who are active in each later month.
with cohorts as (
    select id as user_id, date_trunc('month', signed_up_at)::date as cohort_month
    from users
    where signed_up_at >= '2025-07-01'
),
activity as (
    select user_id, date_trunc('month', occurred_at)::date as active_month
    from events
    where occurred_at >= '2025-07-01' and user_id is not null
    group by 1, 2
)
select cohorts.cohort_month, activity.active_month, count(*) as active_users
from cohorts
inner join activity on cohorts.user_id = activity.user_id
group by 1, 2
order by 1, 2;
