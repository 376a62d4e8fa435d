/*
 * conditions.h
 *	  Which of a relation's conditions and columns the device can compute.
 */
#ifndef GPUJOIN_CONDITIONS_H
#define GPUJOIN_CONDITIONS_H

#include "plan/notes.h"

extern List *conditions_split(Pipeline *pipeline, List *restrictinfos, Usage *usage);

/*
 * Appends clauses, or RestrictInfos of one security level, to the pipeline's cpu_quals.  The
 * cheapest come first, as in PostgreSQL's own nodes: users rely on that through a function's COST.
 */
extern void conditions_leave_to_cpu(Pipeline *pipeline, List *conditions);

/* Returns the lowered form of a condition that conditions_split() has given the device. */
extern IrExpr *conditions_test(const RestrictInfo *restrictinfo);

/* Of the conditions that the backend applies to the pipeline's rows. */
extern Cost conditions_cpu_cost(const Pipeline *pipeline);

extern bool conditions_check_target(const Pipeline *pipeline, Usage *usage);

/* A placeholder is computed by the first pipeline that has these relations. */
extern Relids conditions_placeholder_relids(PlannerInfo *root, PlaceHolderVar *placeholder);
extern const ExprNotes *conditions_lower_placeholder(PlannerInfo *root,
													 PlaceHolderVar *placeholder);

#endif
