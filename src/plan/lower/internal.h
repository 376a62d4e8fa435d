/*
 * internal.h
 *	  What the files of plan/lower share.
 *
 * They call each other as the expression nests.  A refusal is recorded in the
 * Lowering, and work goes on with stand-in nodes, so a caller need not check after
 * each operand.  Functions with "try" in their names return NULL where they do not apply.
 */
#ifndef GPUJOIN_LOWER_INTERNAL_H
#define GPUJOIN_LOWER_INTERNAL_H

#include "plan/lower/lower.h"

/* expr.c */
typedef IrExpr *(*NodeLowerer)(Lowering *lowering, Expr *expr);

extern IrExpr *lower_root(Lowering *lowering, Expr *expr, NodeLowerer lowerer);
extern IrExpr *lower_node(Lowering *lowering, Expr *expr);
extern IrExpr *lower_carried(Lowering *lowering, Expr *expr);
extern IrExpr *lower_refuse(Lowering *lowering, const char *feature);
extern IrExpr *lower_refuse_object(Lowering *lowering, RefusalKind kind, Oid object);
extern IrExpr *lower_blame(Lowering *lowering, Expr *expr);
extern const DeviceType *lower_type(Lowering *lowering, const Expr *expr);
extern bool lower_is_leaf(const Lowering *lowering, Expr *expr);
extern const GroupColumn *lower_find_group_column(const Aggregation *groups, const Expr *expr);

/* column.c */
extern bool column_find(PlannerInfo *root, Expr *expr, IrColumn *column);
extern IrExpr *column_read(IrColumn column);
extern IrExpr *column_try_deriving(PlannerInfo *root, Expr *expr);
extern IrExpr *column_lower_presence(Lowering *lowering, Expr *expr);

/* call.c */
typedef IrExpr *(*OperandLowerer)(Lowering *lowering, const Operation *operation, Expr *operand);

extern IrExpr *call_lower(Lowering *lowering, Expr *call);
extern List *call_lower_operands(Lowering *lowering, const Operation *operation, List *args,
								 OperandLowerer lowerer);

/* any_unit.c */
extern IrExpr *any_unit_try(Lowering *lowering, const FuncExpr *call);

/* time_bucket.c */
extern IrExpr *time_bucket_try(Lowering *lowering, const FuncExpr *call);

/* containment.c */
extern IrExpr *containment_try(Lowering *lowering, const Expr *call);

/* conditional.c */
extern Expr *conditional_case_test(const CaseExpr *choice, const CaseWhen *when);
extern IrExpr *conditional_lower(Lowering *lowering, Expr *expr);

/* argument.c */
extern bool argument_may_run_subquery(const Lowering *lowering);
extern bool argument_is_possible(Lowering *lowering, Expr *expr);
extern IrExpr *argument_lower(Lowering *lowering, Expr *expr);

/* text.c */
extern const char *text_of_constant(Expr *operand);
extern bool text_is_deterministic(Oid collation);
extern double text_estimate_entries(PlannerInfo *root, Expr *text);
extern void text_check_column(Lowering *lowering, Expr *column);
extern bool text_fits(PlannerInfo *root, Expr *computed);
extern double text_check_derived(Lowering *lowering, Expr *expr);
extern Expr *text_find_kept_lookup_column(Lowering *lowering, Expr *expr);
extern IrExpr *text_try_lookup(Lowering *lowering, Expr *expr);
extern Expr *text_comparable(Lowering *lowering, const OpExpr *comparison, Expr *operand);

/* text_order.c */
extern IrExpr *text_order_try(Lowering *lowering, const Expr *call, Usage before);

/* bytes.c */
extern IrExpr *bytes_try_test(Lowering *lowering, Expr *expr);
extern IrExpr *bytes_try_short_key(Lowering *lowering, Expr *key);

/* keys.c */
extern Cost lower_recoding_cost(PlannerInfo *root, Expr *left, Expr *right);
extern JoinKey *lower_key_pair(IrExpr *outer, IrExpr *inner, bool nulls_match);

/* decorrelate.c */
extern Refusal decorrelate_subplan(PlannerInfo *root, const SubPlan *subplan);
extern Expr *decorrelate_value(PlannerInfo *root, const SubPlan *subplan);

/* subquery.c */
extern IrExpr *subquery_lower(Lowering *lowering, Expr *expr);
extern NumericBounds subquery_bounds(PlannerInfo *root, const SubPlan *subplan,
									 NumericBounds unknown);
extern ScalarSubquery *subquery_find_scalar(Lowering *lowering, const Expr *expr);
extern IrExpr *subquery_try_scalar(Lowering *lowering, Expr *expr);

/* frame.c */
#define FRAME_WHOLE_PARTITION                                                                      \
	(FRAMEOPTION_ROWS | FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING)
#define FRAME_ROWS_SO_FAR                                                                          \
	(FRAMEOPTION_ROWS | FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_CURRENT_ROW)

extern Window *frame_add_window(Lowering *lowering, Windowing *windowing,
								const WindowClause *clause);
extern Window *frame_make_up_window(Lowering *lowering, Windowing *windowing, List *partition,
									List *order, int options);
extern bool frame_is_short(const Window *window);
extern bool frame_splits_peers(const Window *window);
extern Expr *frame_cast(Expr *expr, Oid type);

/* window.c */
extern WindowFunc *window_make_up_call(const Window *window, Oid function, Oid type, List *args);
extern Expr *window_add_call(Lowering *lowering, Windowing *windowing, WindowFunc *call);
extern IrExpr *window_read(Lowering *lowering, const WindowFunc *expr);

/* sort_key.c */
extern SortKey *sort_key_lower_unranked(Lowering *lowering, Expr *expr);

/* list.c */
extern SortKey *list_lower_filter_order(Lowering *lowering, Expr *filter);
extern List *list_lower_element_order(Lowering *lowering, const Aggref *aggregate);

/* variance.c */
typedef Expr *(*SiblingMaker)(const void *call, Oid function, Expr *operand);

extern bool variance_is_derivable(OutputKind kind, Expr *operand);
extern Oid variance_sum_function(Expr *operand);
extern Expr *variance_derive(OutputKind kind, Expr *operand, SiblingMaker sibling,
							 const void *call);
extern IrExpr *variance_lower(Lowering *lowering, OutputKind kind, Expr *derived);
extern Expr *variance_of_group(const Aggregation *groups, const GroupColumn *column);

/* bounds.c */
extern NumericBounds bounds_of(PlannerInfo *root, const Expr *numeric);

#endif
