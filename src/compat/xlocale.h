/*
 * xlocale.h
 *	  glibc dropped this header, but a PostgreSQL that was built against an older
 *	  glibc still includes it.
 */
#include <locale.h>
