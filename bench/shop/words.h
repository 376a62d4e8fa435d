/* The shop's vocabulary.  In each list the commonest word comes first. */
#ifndef SHOP_WORDS_H
#define SHOP_WORDS_H

/* clang-format off */
static const char *const countries[] = {
	"DE", "AT", "FR", "NL", "CH", "GB", "US", "PL", "IT", "ES", "BE", "DK", "SE", "CZ", "NO", "FI",
	"PT", "IE", "HU", "RO", "GR", "CA", "TR", "BR", "IN", "JP", "AU", "MX", "ZA", "NZ",
};

static const char *const plans[] = {"free", "plus", "premium", "business"};

static const char *const devices[] = {"mobile", "desktop", "tablet"};

static const char *const browsers[] = {"Chrome", "Safari", "Firefox", "Edge", "Samsung", "Opera"};

static const char *const utm_sources[] = {
	"google", "newsletter", "instagram", "facebook", "tiktok", "affiliate", "bing", "podcast",
};

static const char *const referrers[] = {
	"https://search.example.com/", "https://social.example.net/feed", "https://mail.example.org/",
	"https://www.example.com/deals", "https://video.example.net/watch", "https://blog.example.org/",
};

static const char *const pages[] = {
	"/", "/sale", "/new", "/account", "/account/orders", "/wishlist", "/help", "/help/returns",
};

static const char *const coupons[] = {"WELCOME10", "FREESHIP", "SUMMER", "BLACKFRIDAY", "VIP20"};

static const char *const names[] = {
	"anna", "lukas", "Marie", "jan", "sofia", "Noah", "emma", "mehmet", "olga", "Pierre", "zoe",
};

static const char *const mail_domains[] = {
	"example.com", "mail.example.net", "Example.org", "post.example", "work.example",
};

static const char *const adjectives[] = {
	"Wireless", "Classic", "Organic", "Compact", "Leather", "Waterproof", "Vintage", "Smart",
	"Bamboo", "Foldable", "Steel", "Woollen", "Deluxe", "Mini", "Recycled", "Café",
};

typedef struct Article
{
	const char *noun;
	const char *category;
} Article;

static const Article articles[] = {
	{"Headphones", "Electronics"}, {"Jacket", "Clothing"}, {"Sneakers", "Shoes"}, {"Lamp", "Home"},
	{"Backpack", "Outdoor"}, {"Charger", "Electronics"}, {"Kettle", "Kitchen"},
	{"Shirt", "Clothing"}, {"Speaker", "Electronics"}, {"Boots", "Shoes"}, {"Blanket", "Home"},
	{"Tent", "Outdoor"}, {"Pan", "Kitchen"}, {"Notebook", "Office"}, {"Puzzle", "Toys"},
	{"Racket", "Sports"}, {"Scarf", "Clothing"}, {"Chair", "Office"}, {"Planter", "Garden"},
	{"Müsli Bowl", "Kitchen"}, {"Razor", "Beauty"}, {"Leash", "Pets"}, {"Helmet", "Sports"},
};
/* clang-format on */

#endif
