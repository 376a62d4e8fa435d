/*
 * choice.c
 *	  Decides how long PostgreSQL's plan may run before the device takes over.
 *
 * The planner's error is one-sided.  The device really does all the work that was estimated, so
 * its time can be predicted.  PostgreSQL's plan may take far less than its cost says, because an
 * index finds few rows or because its reader stops early.  No cost constant repairs that.
 *
 * So the device runs at once only if PostgreSQL's plan is sure to be no faster: by the tables that
 * it must scan, or by an earlier run with the same values.  Otherwise that plan gets a head start,
 * in proportion to the device's time.  If it finishes, nothing is lost.  If not, the device runs,
 * and the next run knows that the plan takes at least that long.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "exec/choice.h"

/* A statement may take this many times as long as with PostgreSQL's plan, plus the slack. */
#define TOLERANCE 1.2
#define SLACK_MS 2

/* The device's time besides that of its kernels. */
#define QUERY_MS 0.15
#define STAGE_MS 0.1

/* To make a tuple from the device's row. */
#define VALUE_MS 0.00002
#define HEAP_FETCH_MS 0.0005

/* To keep a row, so that a later run can leave it out. */
#define RECORDING_MS 0.0003

/* A head start of this many times the device's time keeps the two together within the tolerance. */
#define LONG_HEAD_START (1 / (TOLERANCE - 1))

/*
 * If the planner expects its plan to take FAR_SLOWER times as long as the device, the slack is used
 * to shorten that, down to this part of the device's time.  In a function it would add up.
 */
#define FAR_SLOWER 4
#define SHORT_HEAD_START 0.4

/*
 * Cold caches can slow a plan's first run, so that decides only if it took this many times as
 * long.
 */
#define FIRST_RUN_MARGIN 8

/* A busy device gives long times, so a statement's known time rises only by this factor a run. */
#define MAX_SLOWDOWN 1.25

/* Columns are worth loading for a statement that would then be this many times as fast. */
#define WORTH_LOADING 2

typedef struct Hashing
{
	const EState *estate;
	uint64 hash;
} Hashing;

static void
hash_value(Hashing *hashing, Datum value, Oid type)
{
	int16 length;
	bool by_value;

	get_typlenbyval(type, &length, &by_value);
	hashing->hash = hash_combine64(hashing->hash, datum_image_hash(value, by_value, length));
}

static void
hash_given_params(Hashing *hashing, uint64 numbers)
{
	ParamListInfo list = hashing->estate->es_param_list_info;

	for (int number = 1; list != NULL && number <= Min(list->numParams, FORECAST_PARAMS); number++)
	{
		ParamExternData scratch;
		const ParamExternData *given;

		if (!(numbers >> (number - 1) & 1))
			continue;
		given = list->paramFetch != NULL ? list->paramFetch(list, number, true, &scratch)
										 : &list->params[number - 1];
		if (OidIsValid(given->ptype) && !given->isnull)
			hash_value(hashing, given->value, given->ptype);
	}
}

/* An initplan that has not run yet is left out, since running it might raise an error. */
static bool
hash_computed_params(Node *node, void *context)
{
	Hashing *hashing = context;
	const Param *param = (const Param *) node;
	const ParamExecData *computed;

	if (node == NULL || !IsA(node, Param) || param->paramkind != PARAM_EXEC)
		return expression_tree_walker(node, hash_computed_params, context);
	computed = &hashing->estate->es_param_exec_vals[param->paramid];
	if (computed->execPlan == NULL && !computed->isnull && get_typbyval(param->paramtype))
		hash_value(hashing, computed->value, param->paramtype);
	return false;
}

void
choice_begin(Choice *choice, const Evaluator *evaluator, Demand demand)
{
	Hashing hashing = {evaluator->node->state, choice->forecast->identity};

	choice->demand = demand;
	choice->reason = NULL;
	if (choice->runs++ > 0)
	{
		choice->key = 0;
		choice->outcome = (Timings){.device_ms = choice->outcome.device_ms};
		return;
	}
	hash_given_params(&hashing, choice->forecast->params);
	hash_computed_params((Node *) evaluator->exprs, &hashing);
	choice->key =
		hash_combine64(hash_combine64(hashing.hash, MyDatabaseId), demand.rows + demand.top_rows) |
		1;
	choice->outcome = outcomes_recall(choice->key);
}

static double
resident_ms(const Choice *choice)
{
	if (choice->outcome.device_ms > 0)
		return choice->outcome.device_ms;
	return QUERY_MS + choice->spec->stages.count * STAGE_MS + choice->forecast->input_ms +
		   outcomes_kernel_ms(choice->forecast->operations);
}

static Budget
use_device(Choice *choice, const char *reason)
{
	choice->reason = reason;
	return (Budget){0};
}

static bool
was_no_faster(Timings outcome, double device_ms)
{
	return outcome.cpu_runs > 1 ? device_ms <= TOLERANCE * outcome.cpu_least_ms
								: FIRST_RUN_MARGIN * device_ms <= outcome.cpu_least_ms;
}

Budget
choice_head_start(Choice *choice, double load_ms)
{
	const Forecast *forecast = choice->forecast;
	bool may_stop = demand_may_stop(choice->demand);

	/* Whatever makes loads slower than estimated, such as a disk, also slows PostgreSQL's scans. */
	double factor = load_ms > 0 ? outcomes_decoding_factor() : 1;
	double device_ms = resident_ms(choice) + factor * load_ms;
	double least_ms = (may_stop ? forecast->least_first_row_ms : forecast->least_ms) *
					  (load_ms > resident_ms(choice) ? factor : 1);
	double short_ms = (choice->outcome.cpu_runs > 0 ? TOLERANCE : SHORT_HEAD_START) * device_ms;

	if (device_ms <= TOLERANCE * least_ms)
		return use_device(choice, "the scans in PostgreSQL's plan alone take as long");
	if (was_no_faster(choice->outcome, device_ms))
		return use_device(choice, "PostgreSQL's plan was no faster in an earlier run");

	/* An abandoned plan keeps its memory, so each loss doubles the loops until the next try. */
	if (choice->losses > 0 && (choice->runs - choice->last_loss) >> (choice->losses - 1) == 0)
		return use_device(choice, "PostgreSQL's plan was no faster in an earlier loop");

	/* Loops are judged by their total, so one slow loop may use up what the others have saved. */
	if (choice->runs > 1)
		return (Budget){device_ms + choice->saved_ms, device_ms};
	if (forecast->expected_ms < FAR_SLOWER * device_ms || demand_is_from_function())
		return (Budget){LONG_HEAD_START * device_ms, device_ms};
	if (device_ms <= TOLERANCE * least_ms + SLACK_MS && least_ms > short_ms)
		return use_device(choice, "PostgreSQL's plan is expected to take far longer");
	return (Budget){Max(short_ms, LONG_HEAD_START * (device_ms - SLACK_MS)), device_ms};
}

double
choice_row_ms(const Choice *choice)
{
	return choice->spec->outputs.count * VALUE_MS + choice->spec->fetches.count * HEAP_FETCH_MS +
		   (choice->demand.kind == DEMAND_SOME ? RECORDING_MS : 0);
}

static void
remember(const Choice *choice)
{
	if (choice->key != 0)
		outcomes_remember(choice->key, choice->outcome);
}

static void
note_cpu(Choice *choice, double ms)
{
	choice->outcome.cpu_least_ms = ms;
	choice->outcome.cpu_runs++;
	remember(choice);
}

void
choice_note_cpu_won(Choice *choice, double ms)
{
	choice->saved_ms = Max(choice->saved_ms + resident_ms(choice) - ms, 0);
	note_cpu(choice, ms);
}

void
choice_note_cpu_lost(Choice *choice, double ms, double left_ms)
{
	choice->reason = "PostgreSQL's plan did not finish within its head start";
	choice->saved_ms = 0;
	choice->losses = Min(choice->losses + 1, 62);
	choice->last_loss = choice->runs;
	choice->lost_ms += ms;
	note_cpu(choice, ms + left_ms);
}

/*
 * A cold run also waits for new memory and for other sessions' loads, as when all of Citus's tasks
 * start at once.  If that time let PostgreSQL's plan win from then on, no run would ever correct
 * it. So the device gets a second try.
 */
void
choice_note_device(Choice *choice, double ms, uint64 rows, bool was_cold)
{
	double known_ms = choice->outcome.device_ms;

	if (demand_may_stop(choice->demand))
		rows = Min(rows, choice->demand.rows);
	ms += (double) rows * choice_row_ms(choice);
	if (known_ms > 0)
		choice->outcome.device_ms = Min(ms, MAX_SLOWDOWN * known_ms);
	else if (!was_cold || choice->outcome.had_cold_run || ms <= resident_ms(choice))
		choice->outcome.device_ms = ms;
	choice->outcome.had_cold_run |= was_cold;
	remember(choice);
}

bool
choice_wants_load(const Choice *choice)
{
	return choice->outcome.cpu_least_ms > WORTH_LOADING * resident_ms(choice);
}
