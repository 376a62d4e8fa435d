/*
 * native.c
 *	  Whether a relation's paths are PostgreSQL's own, so that the device may stand in for them.
 *
 * Another extension may give a relation a meaning of its own by replacing its
 * paths: TimescaleDB keeps the rows of a compressed chunk in another table, and
 * leaves the chunk's heap empty.  The catalogs do not tell of that, so the paths
 * are examined, once all extensions have seen them.
 */
#include "postgres.h"

#include "plan/native.h"
#include "plan/neighbours.h"
#include "plan/path.h"

/* Skips the nodes that PostgreSQL and gpujoin put on top of a relation's own path. */
static const Path *
skip_wrappers(const Path *path)
{
	for (;;)
	{
		if (path_is_gpu(path))
			path = ((const GpuPath *) path)->native;
		else if (IsA(path, ProjectionPath))
			path = ((const ProjectionPath *) path)->subpath;
		else if (IsA(path, ProjectSetPath))
			path = ((const ProjectSetPath *) path)->subpath;
		else if (IsA(path, SortPath) || IsA(path, IncrementalSortPath))
			path = ((const SortPath *) path)->subpath;
		else if (IsA(path, GatherPath))
			path = ((const GatherPath *) path)->subpath;
		else if (IsA(path, GatherMergePath))
			path = ((const GatherMergePath *) path)->subpath;
		else
			return path;
	}
}

/* Does the path only pass on the rows of others?  Then this sets "parts" to those. */
static bool
is_append(const Path *path, const List **parts)
{
	if (IsA(path, AppendPath))
		*parts = ((const AppendPath *) path)->subpaths;
	else if (IsA(path, MergeAppendPath))
		*parts = ((const MergeAppendPath *) path)->subpaths;
	else if (neighbours_path_appends(path))
		*parts = ((const CustomPath *) path)->custom_paths;
	else
		return false;
	return true;
}

/* Adds the relations that the path scans.  False if it does anything else, or scans one twice. */
static bool
add_scanned(const Path *path, Relids *scanned)
{
	const List *parts;
	const ListCell *cell;

	path = skip_wrappers(path);
	switch (path->pathtype)
	{
		case T_SeqScan:
		case T_IndexScan:
		case T_IndexOnlyScan:
		case T_BitmapHeapScan:
		case T_TidScan:
		case T_TidRangeScan:
			if (bms_is_member((int) path->parent->relid, *scanned))
				return false;
			*scanned = bms_add_member(*scanned, (int) path->parent->relid);
			return true;
		default:
			if (!is_append(path, &parts))
				return false;
			foreach(cell, parts)
				if (!add_scanned(lfirst(cell), scanned))
					return false;
			return true;
	}
}

static bool
any_decompresses(const List *paths)
{
	const ListCell *cell;

	foreach(cell, paths)
	{
		const Path *path = skip_wrappers(lfirst(cell));
		const List *parts;

		if (neighbours_path_decompresses(path) ||
			(is_append(path, &parts) && any_decompresses(parts)))
			return true;
	}
	return false;
}

bool
native_has_compressed_chunks(const RelOptInfo *rel)
{
	return any_decompresses(rel->pathlist);
}

/* Does each of the relation's paths read the heaps of exactly these relations? */
bool
native_reads_heaps(const RelOptInfo *rel, Relids heaps)
{
	const ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Relids scanned = NULL;

		if (!add_scanned(lfirst(cell), &scanned) || !bms_equal(scanned, heaps))
			return false;
		bms_free(scanned);
	}
	return true;
}

/* Has another extension added a way of its own to make the relation? */
bool
native_is_overridden(const RelOptInfo *rel)
{
	const ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		const Path *path = skip_wrappers(lfirst(cell));

		if (IsA(path, CustomPath) && path->parent == rel)
			return true;
	}
	return false;
}
