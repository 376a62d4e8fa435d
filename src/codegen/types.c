/*
 * types.c
 *	  The SQL types that the device computes with.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "codegen/types.h"

StaticAssertDecl(sizeof(Datum) == sizeof(int64), "gpujoin needs a 64-bit platform");

static const DeviceType types[] = {
	{INT4OID, FORM_SIGNED, 4, "gj_i32"},		{INT8OID, FORM_SIGNED, 8, "gj_i64"},
	{INT2OID, FORM_SIGNED, 2, "gj_i16"},		{BOOLOID, FORM_UNSIGNED, 1, "bool"},
	{OIDOID, FORM_UNSIGNED, 4, "gj_u32"},		{FLOAT4OID, FORM_FLOAT, 4, "float"},
	{FLOAT8OID, FORM_FLOAT, 8, "double"},		{DATEOID, FORM_SIGNED, 4, "gj_i32"},
	{TIMEOID, FORM_SIGNED, 8, "gj_i64"},		{TIMESTAMPOID, FORM_SIGNED, 8, "gj_i64"},
	{TIMESTAMPTZOID, FORM_SIGNED, 8, "gj_i64"}, {TEXTOID, FORM_CODED, 4, "gj_u32"},
	{VARCHAROID, FORM_CODED, 4, "gj_u32"},		{BPCHAROID, FORM_CODED, 4, "gj_u32"},
};

const DeviceType *
types_find(Oid type)
{
	if (type >= FirstGenbkiObjectId)
		type = getBaseType(type);
	for (size_t i = 0; i < lengthof(types); i++)
		if (types[i].oid == type)
			return &types[i];
	return NULL;
}

const DeviceType *
types_carrier(Oid type)
{
	const DeviceType *known = types_find(type);

	return known != NULL ? known : types_find(TEXTOID);
}
