/*
 * notes.h
 *	  What gpujoin has found out about the statement that is being planned.
 */
#ifndef GPUJOIN_NOTES_H
#define GPUJOIN_NOTES_H

#include "plan/path.h"
#include "runtime/shared.h"

/* What a query level does after its scans and joins, in that order. */
typedef enum LevelStep
{
	STEP_SET_OPERATION,
	STEP_GROUPS,
	STEP_WINDOWS,
	STEP_DISTINCT,
	STEP_SORT,
	STEP_RESULT, /* its select list and LIMIT, if the device is to compute those too */
	STEPS
} LevelStep;

/* What came of trying to put a relation or a step on the device; see plan/why. */
typedef struct Attempt
{
	Refusal refusal; /* the first, though another way may have worked */
	bool was_costed;
	Cost device_cost;
	Cost native_cost;
} Attempt;

typedef struct StatementNotes
{
	int cursor_options;
	MemoryContext context;
	struct HTAB *table; /* made when first needed, which for a small query is never */
	const SharedDevice *assumed_device; /* if set, the plan is only for advice, and never runs */
	PlannerInfo *root;					/* the outermost level, once that has its paths */
	Refusal last_obstacle;				/* the latest refusal that was not for lack of gain */
	bool has_obstacles;					/* there has been such a refusal */
	bool has_gpu_nodes;					/* some path has become a plan */
	bool has_attempts;					/* something was refused or costed */
	const char *first_reason;			/* see notes_first_reason() */
	List *gpu_paths;					/* all that have been offered */
	List *scalars;						/* ScalarSubquery */
	List *correlated_tables;			/* ScalarSubquery; see lower/keyed.c */
	List *grouped_levels;				/* see nesting.c */
	List *replacements;					/* see initplans.c */
	List *window_nodes; /* CustomScan: top nodes whose scan tuples have window functions */
	bool has_ctes;
	bool has_omissions; /* see omission.c */
	bool planned_twice; /* some relation is in a GPU node's input and in its fallback */
} StatementNotes;

/* NULL unless gpujoin takes part in planning the innermost statement. */
extern StatementNotes *notes_statement;

typedef struct LevelNotes
{
	bool eligibility_checked;
	bool eligible;
	Refusal ineligibility;
	Attempt attempts[STEPS];
	bool has_large_relation;

	bool volatility_checked;
	bool is_volatile; /* it, or a level below it, calls a volatile function */
	bool functions_found;
	bool functions_early; /* they were found before its expressions were simplified */
	List *functions;	  /* see eligible_functions() */

	bool aggregation_checked;
	const Aggregation *aggregation;
	bool windows_checked;
	const Pipeline *windows;

	/* See listed_set.c. */
	bool set_checked;
	const Pipeline *set_rows;
	Refusal set_refusal;
	const FuncExpr *set_call;
	Var *set_element; /* the column that stands for that */

	/* See level.c. */
	List *deferred_joins;
	bool prepared;
	Relids guarded_relids; /* its subqueries whose dictionaries have values of hidden rows */
	bool recorded;
	const Subquery *subquery;
	int64 rows_per_run;	  /* if not 0, its DISTINCT ON keeps so many; see lower/keyed.c */
	List *decorrelations; /* Decorrelation, if it is a subplan that has been lowered */
	int correlated_depth; /* how many levels of subqueries below it have been planned again */
	bool scans_cte; /* it, or a subquery of it, scans a WITH query that the device can compute */
} LevelNotes;

typedef struct RelNotes
{
	Attempt attempt;
	Refusal not_as_input; /* why its plan may not send its rows to the device */
	bool is_estimated;
	double extra_rows; /* see estimate.c */
	bool scan_checked;
	bool checked_early; /* before it had paths */
	const Pipeline *best;
	const Pipeline *input;	  /* the best way to feed a join, which may be a CPU plan */
	Path *input_path;		  /* that plan's path */
	const Subquery *subquery; /* what it scans, if the device can compute that */
	Cte *cte;
	bool lateral_checked;
	const Lateral *lateral;
} RelNotes;

/* Of a condition or a placeholder, which is lowered only once. */
typedef struct ExprNotes
{
	bool lowered;
	IrExpr *ir; /* NULL if it was refused */
	Usage usage;
	Refusal refusal;

	bool key_checked;
	const JoinKey *key; /* if it can be one, with the left operand as "outer" */
	Relids left;
	Relids right;

	bool inequality_checked;
	const Inequality *inequality; /* if a range join can search by it */
	bool implied_checked;
	List *implied; /* RestrictInfo: what it can search by instead */
} ExprNotes;

/* Of a GPU node in the plan. */
typedef struct NodeNotes
{
	const Pipeline *pipeline;
	const GpuPath *path; /* if it is a top node */
} NodeNotes;

/* Each starts as zeros, and lasts as long as the planning. */
extern LevelNotes *notes_level(const PlannerInfo *root);
extern RelNotes *notes_rel(const RelOptInfo *rel);
extern ExprNotes *notes_expr(const void *restrictinfo_or_placeholder);
extern Cte *notes_cte(const Plan *plan);
extern NodeNotes *notes_node(const CustomScan *node);
extern Refusal *notes_condition(const Expr *clause); /* why the backend applies it */

/* The device that the plan is for. */
extern SharedDevice notes_device(void);

/* These return NULL if the device cannot compute it. */
extern const SubqueryColumn *notes_find_subquery_column(const PlannerInfo *root, const Var *var);
extern ScalarSubquery *notes_find_scalar(int paramid);

/*
 * These note why a scan or a join, a step of a level, or a condition does not go to the device. The
 * user is told only if the finished plan has that part on the CPU.  A refusal of none is ignored.
 */
extern void notes_decline_rel(const RelOptInfo *rel, Refusal refusal);
extern void notes_decline_step(const PlannerInfo *root, LevelStep step, Refusal refusal);
extern void notes_decline_condition(const Expr *clause, Refusal refusal);

/* Likewise for whichever of the first two a pipeline ends in. */
extern void notes_decline(const Pipeline *pipeline, Refusal refusal);

/* Notes what a GPU node for the pipeline costs, and what it has to beat. */
extern void notes_costs(const Pipeline *pipeline, Cost device, Cost native);

/*
 * At the end of planning, returns why a part of the statement stays on the CPU, or NULL if nothing
 * was declined.  The text has none of the statement's constants.
 */
static inline const char *
notes_first_reason(const StatementNotes *notes)
{
	return notes->first_reason;
}

#endif
