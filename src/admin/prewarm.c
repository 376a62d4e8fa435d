/*
 * prewarm.c
 *	  gpujoin_prewarm() and gpujoin_evict(), which let a user decide what is resident.
 *
 * A prewarm reads a table as a query's scan does, but runs no kernel on it, so all that remains is
 * that the service keeps its columns.  An eviction asks the service to drop them, and takes them
 * out of the working set.  Both cover a table's partitions and children too, and check privileges
 * only on the table that was named, as a query does.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "ir/types.h"
#include "compat/compat.h"
#include "source/heap/estimate.h"
#include "source/heap/table.h"
#include "source/heap/working_set.h"
#include "source/changes/changes.h"
#include "admin/prewarm.h"
#include "admin/shards.h"
#include "runtime/progress.h"
#include "runtime/settings.h"
#include "runtime/shared.h"

/*
 * A text column with more distinct values would fill the dictionaries, so it is loaded only if
 * the caller names it.
 */
#define MAX_DISTINCT_TEXTS 1e6

PG_FUNCTION_INFO_V1(gpujoin_prewarm);
PG_FUNCTION_INFO_V1(gpujoin_evict);

typedef struct Job
{
	Relation relation;
	List *tables; /* OIDs of the relation, and of its partitions or children */
	List *attnums;
	bool is_use; /* see TableReader */
	int64 result;
} Job;

static Oid
relation_argument(FunctionCallInfo fcinfo)
{
	shared_require();
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("relation cannot be null"));
	return PG_GETARG_OID(0);
}

static Job
open_job(Oid relid)
{
	Job job = {.relation = try_relation_open(relid, AccessShareLock)};
	char kind;

	/* It may have been dropped while this waited for the lock. */
	if (job.relation == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	kind = job.relation->rd_rel->relkind;
	if (kind != RELKIND_RELATION && kind != RELKIND_MATVIEW && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a table or materialized view",
					   RelationGetRelationName(job.relation)));
	return job;
}

/*
 * Runs "function" on a connection to the service, and returns the result that it leaves in the
 * job.
 */
static int64
finish_job(Job *job, void (*function)(Client *client, void *job))
{
	const char *trouble;

	job->tables = find_all_inheritors(RelationGetRelid(job->relation), AccessShareLock, NULL);
	trouble = client_with(function, job);
	if (trouble != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("gpujoin could not use the device: %s", trouble),
				errhint("The view gpujoin_devices shows the device's state."));
	relation_close(job->relation, NoLock);
	return job->result;
}

static void
refuse(Relation relation, AclResult why)
{
	aclcheck_error(why, get_relkind_objtype(relation->rd_rel->relkind),
				   RelationGetRelationName(relation));
}

/*
 * Returns the column's type on the device, or NULL if the column cannot be resident.  A virtual
 * generated column cannot, because it is not stored.
 */
static const DeviceType *
stored_type(Form_pg_attribute attribute)
{
	if (attribute->attisdropped ||
		(attribute->attgenerated != '\0' && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED))
		return NULL;
	return types_find(attribute->atttypid);
}

static List *
all_columns(Relation relation)
{
	List *attnums = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		const DeviceType *type = stored_type(TupleDescAttr(RelationGetDescr(relation), i));

		if (type != NULL &&
			(type->form != FORM_CODED ||
			 estimate_distinct(relation, (AttrNumber) (i + 1)) <= MAX_DISTINCT_TEXTS))
			attnums = lappend_int(attnums, i + 1);
	}
	return attnums;
}

static List *
named_columns(Relation relation, ArrayType *names)
{
	ArrayIterator iterator = array_create_iterator(names, 0, NULL);
	List *attnums = NIL;
	Datum value;
	bool is_null;

	while (array_iterate(iterator, &value, &is_null))
	{
		const char *name = is_null ? NULL : TextDatumGetCString(value);
		AttrNumber attnum;

		if (is_null)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("column name cannot be null"));
		attnum = get_attnum(RelationGetRelid(relation), name);
		if (attnum == InvalidAttrNumber)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column \"%s\" of relation \"%s\" does not exist", name,
						   RelationGetRelationName(relation)));
		if (attnum < 0 ||
			stored_type(TupleDescAttr(RelationGetDescr(relation), attnum - 1)) == NULL)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("column \"%s\" cannot be kept on the device", name),
				errdetail("Only stored columns of the types that the device computes with can."));
		attnums = list_append_unique_int(attnums, attnum);
	}
	return attnums;
}

/* Returns the table's pages, or 0 if this transaction cannot make any of them resident. */
static BlockNumber
loadable_pages(Oid relid)
{
	Relation table = relation_open(relid, NoLock);
	BlockNumber pages = table->rd_tableam == GetHeapamTableAmRoutine() && settings.resident &&
								changes_can_be_followed(table, GetActiveSnapshot())
							? RelationGetNumberOfBlocks(table)
							: 0;

	relation_close(table, NoLock);
	return pages;
}

/*
 * Loads "count" of the job's columns from "first" on, and returns the pages now resident for
 * them.
 */
static int64
load_columns(Client *client, const Job *job, int first, int count)
{
	Oid named = RelationGetRelid(job->relation);
	List *columns = NIL;
	SourceReport report = {0};
	TableReader reader = {.client = client, .is_use = job->is_use, .report = &report};
	ListCell *cell;

	for (int i = 0; i < count; i++)
	{
		int attnum = list_nth_int(job->attnums, first + i);
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(job->relation), attnum - 1);
		ColumnSpec *column = palloc0(sizeof(ColumnSpec));

		column->attnum = attnum;
		column->type = attribute->atttypid;
		column->scale = types_scale(attribute->atttypid, attribute->atttypmod);
		columns = lappend(columns, column);
	}
	if (!table_begin_load(&reader, named, columns, PROTO_PRECEDENCE_INSISTS))
		return 0;
	foreach(cell, job->tables)
	{
		BlockNumber pages = loadable_pages(lfirst_oid(cell));

		if (pages > 0)
			table_read_columns(&reader, named, lfirst_oid(cell), GetActiveSnapshot());
		progress_finish_table(pages);
	}
	client_call(client, PROTO_QUERY_END);
	return (int64) (report.pages.pages_resident + report.pages.pages_loaded);
}

/* Sets the job's result to the fewest pages that any group of its columns has resident. */
static void
load_all_columns(Client *client, Job *job)
{
	for (int first = 0; first < list_length(job->attnums); first += TABLE_COLUMNS_AT_A_TIME)
	{
		int64 pages = load_columns(client, job, first,
								   Min(list_length(job->attnums) - first, TABLE_COLUMNS_AT_A_TIME));

		job->result = first == 0 ? pages : Min(job->result, pages);
	}
}

static void
prewarm(Client *client, void *argument)
{
	Job *job = argument;
	uint64 readings =
		(list_length(job->attnums) + TABLE_COLUMNS_AT_A_TIME - 1) / TABLE_COLUMNS_AT_A_TIME;
	uint64 pages = 0;
	ListCell *cell;

	foreach(cell, job->tables)
		pages += loadable_pages(lfirst_oid(cell));
	progress_begin(RelationGetRelid(job->relation), readings * pages);
	PG_ENSURE_ERROR_CLEANUP(progress_end, 0);
	{
		load_all_columns(client, job);
	}
	PG_END_ENSURE_ERROR_CLEANUP(progress_end, 0);
	progress_end(0, 0);
}

/* May the user read these columns? The rule is that of a query which selects them. */
static bool
may_select(Oid relid, List *attnums)
{
	ListCell *cell;

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK)
		return true;
	foreach(cell, attnums)
		if (pg_attribute_aclcheck(relid, (AttrNumber) lfirst_int(cell), GetUserId(), ACL_SELECT) !=
			ACLCHECK_OK)
			return false;
	return pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

static Job
open_prewarm(Oid relid, ArrayType *columns, bool is_use)
{
	Job job = open_job(relid);

	job.is_use = is_use;
	job.attnums =
		columns == NULL ? all_columns(job.relation) : named_columns(job.relation, columns);
	if (!may_select(relid, job.attnums))
		refuse(job.relation, ACLCHECK_NO_PRIV);
	return job;
}

int64
prewarm_relation(Oid relid, ArrayType *columns, bool is_use)
{
	Job job = open_prewarm(relid, columns, is_use);

	return finish_job(&job, prewarm);
}

/* Like finish_job(), but for a Citus table the SQL function is called for its shards instead. */
static int64
finish_call(FunctionCallInfo fcinfo, Job *job, ArrayType *columns,
			void (*function)(Client *client, void *job))
{
	if (!shards_call(fcinfo->flinfo->fn_oid, RelationGetRelid(job->relation), columns,
					 &job->result))
		return finish_job(job, function);
	relation_close(job->relation, NoLock);
	return job->result;
}

Datum
gpujoin_prewarm(PG_FUNCTION_ARGS)
{
	ArrayType *columns = PG_ARGISNULL(1) ? NULL : PG_GETARG_ARRAYTYPE_P(1);
	Job job = open_prewarm(relation_argument(fcinfo), columns, true);

	PG_RETURN_INT64(finish_call(fcinfo, &job, columns, prewarm));
}

static void
evict(Client *client, void *argument)
{
	Job *job = argument;
	ListCell *cell;

	foreach(cell, job->tables)
	{
		working_set_forget(MyDatabaseId, lfirst_oid(cell));
		*client_add_one(client, ProtoRelation) = (ProtoRelation){MyDatabaseId, lfirst_oid(cell)};
		if (client_call(client, PROTO_EVICT) == PROTO_OK)
			job->result += (int64) *client_take_one(client, uint64);
	}
}

Datum
gpujoin_evict(PG_FUNCTION_ARGS)
{
	Job job = open_job(relation_argument(fcinfo));

	if (!compat_owns_relation(RelationGetRelid(job.relation), GetUserId()))
		refuse(job.relation, ACLCHECK_NOT_OWNER);
	PG_RETURN_INT64(finish_call(fcinfo, &job, NULL, evict));
}
