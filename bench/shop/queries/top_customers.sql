-- Django: users annotated with a Sum and a Count of their orders, filtered on it and sliced.
SELECT "users"."id", "users"."email", "users"."plan",
       COALESCE(SUM("orders"."total"), 0) AS "spent", COUNT("orders"."id") AS "order_count"
FROM "users"
INNER JOIN "orders" ON ("users"."id" = "orders"."user_id")
WHERE "orders"."status" IN ('shipped', 'delivered')
GROUP BY "users"."id"
HAVING COUNT("orders"."id") >= 3
ORDER BY 4 DESC, "users"."id" ASC
LIMIT 50;
