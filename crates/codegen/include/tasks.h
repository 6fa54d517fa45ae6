/* Loops whose tasks other threads do. Only a region that has some includes this. The runtime's `parallel` folder
 * has the functions. Each worker loads a copy of the library, so that all these statics are its own. */

static const bool fz_has_tasks = true;

enum { FZ_RESTING, FZ_RUNNING, FZ_SCOUTING };

FZ_ROUTINE(uint8_t, begin_lap, uint32_t task, int64_t depth);
FZ_ROUTINE(bool, look_further, uint32_t task);
FZ_ROUTINE(void, foresee, uint32_t task, const void *inputs);
FZ_ROUTINE(void, publish, uint32_t task);
FZ_ROUTINE(bool, collect, uint32_t task, const void *inputs, void *results);
FZ_ROUTINE(void, end_replay, uint32_t task);
FZ_ROUTINE(void, leave_loop, uint32_t task);
FZ_ROUTINE(bool, are_disjoint, const void *, const void *);

/* A loop does not call the runtime until its count of resting laps has run out. */
#define FZ_TASK_STATE(tasks, places)                                                         \
    static long long fz_resting_laps[tasks];                                                 \
    static bool fz_stored[places];                                                           \
    FZ_EXPORT extern __typeof__(fz_resting_laps) fz_rests __attribute__((alias("fz_resting_laps"))); \
    FZ_EXPORT extern __typeof__(fz_stored) fz_stores __attribute__((alias("fz_stored")));

/* As with a key's method, an exit from a scout saves nothing. */
#define FZ_BEGIN_LAP(task, depth, scout)                                                     \
    (FZ_UNLIKELY(--fz_resting_laps[task] < 0) && !fz_key_depth && ({                         \
        uint8_t state = fz_begin_lap(task, depth);                                           \
        if (state == FZ_SCOUTING) (void)FZ_KEY_METHOD((scout, 0), 0), fz_publish(task);      \
        state != FZ_RESTING;                                                                 \
    }))

/* Taking the address of the variable itself would keep it out of registers. */
#define FZ_COLLECT(variable, task, inputs)                                                   \
    do {                                                                                     \
        __typeof__(variable) results;                                                        \
        if (!fz_collect(task, inputs, &results)) __builtin_memset(&results, 0, sizeof results); \
        variable = results;                                                                  \
    } while (0)
