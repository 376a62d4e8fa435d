/*
 * domain.h
 *	  Joining a correlated subquery with all the values that the outer row may have.
 */
#ifndef GPUJOIN_DOMAIN_H
#define GPUJOIN_DOMAIN_H

#include "nodes/pathnodes.h"

/* The columns of one table that have all the values which some outer columns may have. */
typedef struct Domain
{
	PlannerInfo *root; /* the level that scans the table */
	const RelOptInfo *table;
	List *columns;
	double outer_rows; /* of the relation that the outer columns belong to */
} Domain;

/* Returns false if no table can supply the domain of the "values". */
extern bool domain_find(PlannerInfo *root, List *values, Domain *domain);

/* Are the outer rows expected to have only a small part of the domain's values? */
extern bool domain_is_mostly_unused(const Domain *domain);

/* Adds the domain to the FROM clause of "query", and returns a Var of it for each of the values. */
extern List *domain_add(Query *query, const Domain *source);

/* Makes an entry of the query's select list a group key. */
extern void domain_group_by(Query *query, TargetEntry *entry);

/* Returns a clause that groups or sorts by an entry of the query's select list. */
extern SortGroupClause *domain_make_clause(Query *query, TargetEntry *entry);

#endif
