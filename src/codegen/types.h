/*
 * types.h
 *	  The SQL types that the device computes with.
 */
#ifndef GPUJOIN_TYPES_H
#define GPUJOIN_TYPES_H

/* How a value becomes the 64-bit word that the device holds. */
typedef enum TypeForm
{
	FORM_SIGNED,
	FORM_UNSIGNED,
	FORM_FLOAT, /* its bits */
	FORM_CODED	/* its code in a dictionary */
} TypeForm;

typedef struct DeviceType
{
	Oid oid;
	TypeForm form;
	int bytes;
	const char *name; /* in device code */
} DeviceType;

/* Looks through domains.  NULL if the device cannot compute with the type. */
extern const DeviceType *types_find(Oid type);

/* A value of any other type can still pass through the device, as a code. */
extern const DeviceType *types_carrier(Oid type);

static inline int64
types_to_word(const DeviceType *type, Datum value)
{
	if (type->bytes == 8)
		return (int64) value;
	if (type->form == FORM_SIGNED)
		return type->bytes == 4 ? DatumGetInt32(value) : DatumGetInt16(value);
	return type->bytes == 4 ? DatumGetUInt32(value) : DatumGetBool(value);
}

static inline Datum
types_from_word(const DeviceType *type, uint64 word)
{
	if (type->bytes == 8)
		return (Datum) word;
	return type->bytes == 2 ? Int16GetDatum((int16) word) : Int32GetDatum((int32) word);
}

#endif
