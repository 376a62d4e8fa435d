/*
 * groups.cuh
 *	  The sinks that aggregate.
 *
 * Without GROUP BY a thread sums in registers.  With it, each block keeps the
 * first groups it meets in shared memory, and the rest go straight to the
 * global table, into which the block's table is merged at the end.
 *
 * A slot is the keys, a word of flags, and the state (aggregates.cuh).  There
 * are no locks.  A key word is 0 until someone claims it by compare-and-swap,
 * and never changes afterwards; a thread owns a slot once every word, in
 * order, was either claimed by it or already equal to its own.  So no key word
 * may be 0: keys are stored XORed with a constant, and the one value that this
 * turns into 0 is stored as 1 with its escape flag set.
 *
 * The generated Output has:
 *
 *	  keys, words, merge(word)
 *	  key(t, r, GjGroupKey<keys> &)
 *	  state(t, r, gj_u64 *)
 */
#define GJ_KEY_DISGUISE 0x5851f42d4c957f2dull
#define GJ_ESCAPE_FLAGS 32
#define GJ_SHARED_WORDS 2048
#define GJ_SHARED_PROBES 4
#define GJ_GLOBAL_PROBES 256

template <int KEYS>
struct GjGroupKey
{
	gj_u64 words[KEYS + 1];

	GJ_FN
	GjGroupKey()
	{
		words[KEYS] = GJ_SIGN_BIT;
	}

	template <class T>
	GJ_FN void
	set(int key, GjVal<T> a)
	{
		gj_u64 word = (a.null ? 0 : gj_key_word(a.value)) ^ GJ_KEY_DISGUISE;

		words[key] = word == 0 ? 1 : word;
		words[KEYS] |= (gj_u64) a.null << key | (gj_u64) (word == 0) << (GJ_ESCAPE_FLAGS + key);
	}
};

/* The state of the key's slot, or null if "probes" slots were all another key's. */
template <class Output>
GJ_FN gj_u64 *
gj_claim_group(gj_u64 *slots, gj_u32 mask, gj_u32 probes, const gj_u64 *key, gj_u64 hash)
{
	for (gj_u32 i = 0; i < probes; i++)
	{
		gj_u64 *slot =
			slots + (gj_u64) (((gj_u32) hash + i) & mask) * (Output::keys + 1 + Output::words);
		bool mine = true;

		GJ_UNROLL
		for (int k = 0; k <= Output::keys; k++)
			if (mine)
			{
				gj_u64 seen = gj_atomic_load(slot + k);

				if (seen == 0)
					seen = gj_atomic_cas(slot + k, 0ull, key[k]);
				mine = seen == 0 || seen == key[k];
			}
		if (mine)
			return slot + Output::keys + 1;
	}
	return nullptr;
}

template <int N>
constexpr gj_u32 gj_power_of_two_below = 2 * gj_power_of_two_below<N / 2>;
template <>
constexpr gj_u32 gj_power_of_two_below<1> = 1;
template <>
constexpr gj_u32 gj_power_of_two_below<0> = 1;

template <class Output>
struct GjGroupSink
{
	static constexpr int slot_words = Output::keys + 1 + Output::words;
	static constexpr gj_u32 shared_slots = gj_power_of_two_below<GJ_SHARED_WORDS / slot_words>;

	gj_u64 *shared;

	GJ_FN void
	open()
	{
		GJ_SHARED gj_u64 slots[shared_slots * slot_words];

		shared = slots;
		for (gj_u32 i = gj_thread(); i < shared_slots * slot_words; i += gj_threads())
			shared[i] = 0;
		gj_barrier();
	}

	GJ_FN static void
	add_global(GjThread &t, const gj_u64 *key, gj_u64 hash, const gj_u64 *state)
	{
		const GjSink &sink = t.stage.sink;
		gj_u64 *group = gj_claim_group<Output>((gj_u64 *) sink.data, (gj_u32) (sink.capacity - 1),
											   GJ_GLOBAL_PROBES, key, hash);

		if (group)
			gj_merge_atomic<Output, gj_u64>(group, state);
		else
			t.stop(GJ_FULL);
	}

	template <class Row>
	GJ_FN void
	add(GjThread &t, const Row &r)
	{
		GjGroupKey<Output::keys> key;
		gj_u64 state[Output::words + 1] = {};

		Output::key(t, r, key);

		gj_u64 hash = gj_hash<Output::keys + 1>(key.words);

		if (!gj_in_pass(t.stage.sink.pass, hash) || t.stopped)
			return;
		Output::state(t, r, state);

		gj_u64 *group =
			gj_claim_group<Output>(shared, shared_slots - 1, GJ_SHARED_PROBES, key.words, hash);

		if (group)
			gj_merge_atomic<Output, gj_u32>(group, state);
		else
			add_global(t, key.words, hash, state);
	}

	GJ_FN void
	close(GjThread &t)
	{
		gj_barrier();
		for (gj_u32 i = gj_thread(); i < shared_slots && !t.stopped; i += gj_threads())
		{
			const gj_u64 *slot = shared + i * slot_words;

			if (slot[Output::keys] != 0)
				add_global(t, slot, gj_hash<Output::keys + 1>(slot), slot + Output::keys + 1);
		}
	}
};

/* No GROUP BY: the table has one slot, and its flag word is unused. */
template <class Output>
struct GjTotalSink
{
	gj_u64 total[Output::words + 1] = {};

	GJ_FN void
	open()
	{
	}

	template <class Row>
	GJ_FN void
	add(GjThread &t, const Row &r)
	{
		gj_u64 state[Output::words + 1] = {};

		Output::state(t, r, state);
		gj_merge_private<Output>(total, state);
	}

	GJ_FN void
	close(GjThread &t)
	{
		for (gj_u32 distance = GJ_LANES / 2; distance > 0; distance /= 2)
		{
			gj_u64 other[Output::words + 1];

			GJ_UNROLL
			for (int i = 0; i < Output::words; i++)
				other[i] = gj_shuffle(~0u, total[i], gj_lane() ^ distance);
			gj_merge_private<Output>(total, other);
		}
		if (gj_lane() == 0)
			gj_merge_atomic<Output, gj_u64>((gj_u64 *) t.stage.sink.data + 1, total);
	}
};
