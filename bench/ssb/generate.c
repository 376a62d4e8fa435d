/*
 * Star Schema Benchmark data, after the specification by O'Neil, O'Neil and Chen.  Cardinalities
 * and distributions are the specification's; the random numbers are not those of its dbgen, so
 * answers cannot be compared with published ones.  Money is in cents.
 */
#include <math.h>
#include <stdbool.h>
#include <time.h>

#include "../generator/generator.h"
#include "words.h"

#define FIRST_DAY 694224000 /* 1992-01-01, in seconds since the epoch */
#define SECONDS_PER_DAY 86400
#define DAYS 2557				/* to the end of 1998 */
#define ORDER_DAYS (DAYS - 151) /* the last orders leave time to ship */
#define MAX_LINES 7

typedef struct OrderLine
{
	int64_t part;
	int64_t quantity;
	int64_t price; /* of the whole quantity */
	int64_t discount;
	int64_t revenue;
	int64_t tax;
} OrderLine;

static int date_keys[DAYS];

static int64_t
count_days(void)
{
	return DAYS;
}

static int64_t
count_customers(void)
{
	return scaled(30000);
}

static int64_t
count_suppliers(void)
{
	return scaled(2000);
}

static int64_t
count_parts(void)
{
	return generator_scale < 1 ? scaled(200000) : 200000 * (1 + (int64_t) ilogb(generator_scale));
}

static int64_t
count_orders(void)
{
	return scaled(1500000);
}

static struct tm
calendar_day(int64_t day)
{
	time_t seconds = FIRST_DAY + day * SECONDS_PER_DAY;

	return *gmtime(&seconds);
}

static int
year_of(const struct tm *date)
{
	return 1900 + date->tm_year;
}

static int
month_and_day(const struct tm *date)
{
	return (date->tm_mon + 1) * 100 + date->tm_mday;
}

static bool
is_holiday(const struct tm *date)
{
	for (size_t i = 0; i < lengthof(holidays); i++)
		if (holidays[i] == month_and_day(date))
			return true;
	return false;
}

static void
put_day(int64_t day)
{
	struct tm date = calendar_day(day);
	char month[16];
	char weekday[16];

	strftime(month, sizeof(month), "%B", &date);
	strftime(weekday, sizeof(weekday), "%A", &date);

	put_int(date_keys[day]);
	put_format("%s %d, %d", month, date.tm_mday, year_of(&date));
	put_text(weekday);
	put_text(month);
	put_int(year_of(&date));
	put_int(date_keys[day] / 100);
	put_format("%.3s%d", month, year_of(&date));
	put_int(date.tm_wday + 1);
	put_int(date.tm_mday);
	put_int(date.tm_yday + 1);
	put_int(date.tm_mon + 1);
	put_int(date.tm_yday / 7 + 1);
	put_text(season_of_month[date.tm_mon]);
	put_int(date.tm_wday == 6);
	put_int(calendar_day(day + 1).tm_mday == 1);
	put_int(is_holiday(&date));
	put_int(date.tm_wday >= 1 && date.tm_wday <= 5);
	end_row();
}

static void
put_address(void)
{
	static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char address[26] = "";
	int64_t length = random_between(10, sizeof(address) - 1);

	for (int64_t i = 0; i < length; i++)
		address[i] = alphabet[random_between(0, sizeof(alphabet) - 2)];
	put_text(address);
}

/* The columns that customers and suppliers have in common. */
static void
put_business(const char *kind, int64_t key)
{
	int nation = (int) random_between(0, lengthof(nations) - 1);
	int area = (int) random_between(100, 999);
	int exchange = (int) random_between(100, 999);

	put_int(key);
	put_format("%s#%09d", kind, (int) key);
	put_address();
	put_format("%-9.9s%d", nations[nation].name, (int) random_between(0, 9));
	put_text(nations[nation].name);
	put_text(nations[nation].region);
	put_format("%d-%d-%d-%d", 10 + nation, area, exchange, (int) random_between(1000, 9999));
}

static void
put_customer(int64_t position)
{
	put_business("Customer", position + 1);
	put_text(random_element(market_segments));
	end_row();
}

static void
put_supplier(int64_t position)
{
	put_business("Supplier", position + 1);
	end_row();
}

/* At most one number is drawn in an argument list, whose order of evaluation is unspecified. */
static void
put_part(int64_t position)
{
	const char *name = random_element(colors);
	int maker = (int) random_between(1, 5);
	int category = (int) random_between(1, 5);
	const char *grade = random_element(type_grades);
	const char *finish = random_element(type_finishes);
	const char *container_size = random_element(container_sizes);

	put_int(position + 1);
	put_format("%s %s", name, random_element(colors));
	put_format("MFGR#%d", maker);
	put_format("MFGR#%d%d", maker, category);
	put_format("MFGR#%d%d%d", maker, category, (int) random_between(1, 40));
	put_text(random_element(colors));
	put_format("%s %s %s", grade, finish, random_element(type_metals));
	put_int(random_between(1, 50));
	put_format("%s %s", container_size, random_element(container_kinds));
	end_row();
}

static int64_t
retail_price(int64_t part)
{
	return 90000 + part / 10 % 20001 + 100 * (part % 1000);
}

/* Every third customer never orders. */
static int64_t
random_ordering_customer(void)
{
	int64_t customers = count_customers();
	int64_t nth = random_between(0, customers - customers / 3 - 1);

	return nth + nth / 2 + 1;
}

static OrderLine
random_order_line(void)
{
	OrderLine line;

	line.part = random_between(1, count_parts());
	line.quantity = random_between(1, 50);
	line.price = line.quantity * retail_price(line.part);
	line.discount = random_between(0, 10);
	line.revenue = line.price * (100 - line.discount) / 100;
	line.tax = random_between(0, 8);
	return line;
}

static void
put_order(int64_t position)
{
	int64_t key = position / 8 * 32 + position % 8 + 1; /* the first 8 of every 32 */
	int64_t customer = random_ordering_customer();
	int64_t day = random_between(0, ORDER_DAYS - 1);
	const char *priority = random_element(order_priorities);
	int64_t nlines = random_between(1, MAX_LINES);
	int64_t suppliers = count_suppliers();
	int64_t total_price = 0;
	OrderLine lines[MAX_LINES];

	for (int64_t i = 0; i < nlines; i++)
	{
		lines[i] = random_order_line();
		total_price += lines[i].revenue * (100 + lines[i].tax) / 100;
	}
	for (int64_t i = 0; i < nlines; i++)
	{
		put_int(key);
		put_int(i + 1);
		put_int(customer);
		put_int(lines[i].part);
		put_int(random_between(1, suppliers));
		put_int(date_keys[day]);
		put_text(priority);
		put_text("0");
		put_int(lines[i].quantity);
		put_int(lines[i].price);
		put_int(total_price);
		put_int(lines[i].discount);
		put_int(lines[i].revenue);
		put_int(retail_price(lines[i].part) * 6 / 10);
		put_int(lines[i].tax);
		put_int(date_keys[day + random_between(30, 90)]);
		put_text(random_element(ship_modes));
		end_row();
	}
}

int
main(int argc, char **argv)
{
	static const Table tables[] = {
		{"date", count_days, put_day},
		{"customer", count_customers, put_customer},
		{"supplier", count_suppliers, put_supplier},
		{"part", count_parts, put_part},
		{"lineorder", count_orders, put_order},
	};

	for (int day = 0; day < DAYS; day++)
	{
		struct tm date = calendar_day(day);

		date_keys[day] = year_of(&date) * 10000 + month_and_day(&date);
	}
	return generator_main(argc, argv, tables, lengthof(tables));
}
