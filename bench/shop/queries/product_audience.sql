-- Django: aggregate() with distinct Counts, under an icontains lookup and a JSON key lookup.
SELECT COUNT(DISTINCT "events"."user_id") AS "users",
       COUNT(DISTINCT "events"."product_id") AS "products",
       MAX("events"."occurred_at") AS "last_seen"
FROM "events"
INNER JOIN "products" ON ("events"."product_id" = "products"."id")
WHERE (UPPER("products"."name"::text) LIKE UPPER('%headphones%')
       AND ("events"."properties" -> 'browser') = '"Safari"'::jsonb
       AND NOT "products"."discontinued");
