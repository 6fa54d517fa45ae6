//! The objects of `datetime`. Their C is in `calendar.h`.

use crate::{Primitive, Yields};

primitives! {
    // The object, the first byte of the field, and how many it has.
    MOMENT_FIELD: Int, code("fz_moment_field($0, $1, $2)");
    DURATION_PART: Int, code("((fz_duration *)$0)->parts[$1]");
    DATE_RANK: Wide, code("fz_date_rank($0)");
    DATETIME_RANK: Wide, code("fz_datetime_rank($0)");
    TIMEDELTA_RANK: Wide, code("fz_timedelta_rank($0)");
}
