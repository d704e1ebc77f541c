//! What ANALYZE has recorded of a column.

use pgrx::pg_sys::{self, Datum, HeapTuple, Oid};

pub struct Statistics<T> {
    /// Each with its share of the rows.
    pub frequent: Vec<(T, f64)>,
    /// Bounds that have equal numbers of the other rows between them.
    pub bounds: Vec<T>,
    pub share_with_value: f64,
}

impl<T> Statistics<T> {
    /// # Safety
    /// The row is one of `pg_statistic`.
    pub unsafe fn read(row: HeapTuple, convert: impl Fn(Datum) -> T) -> Self {
        // SAFETY: promised by the caller. A slot's arrays have the sizes that stand beside them.
        unsafe {
            let entries = |kind: u32, parts: u32| {
                let mut slot = pg_sys::AttStatsSlot::default();
                pg_sys::get_attstatsslot(&mut slot, row, kind as i32, Oid::INVALID, parts as i32);
                let share = |at| slot.numbers.as_ref().map_or(0.0, |_| *slot.numbers.add(at));
                let entry = |at| (convert(*slot.values.add(at)), f64::from(share(at)));
                let entries: Vec<_> = (0..slot.nvalues as usize).map(entry).collect();
                pg_sys::free_attstatsslot(&mut slot);
                entries
            };
            let (values, shares) = (pg_sys::ATTSTATSSLOT_VALUES, pg_sys::ATTSTATSSLOT_NUMBERS);
            let bounds = entries(pg_sys::STATISTIC_KIND_HISTOGRAM, values);
            let column = pg_sys::heap_tuple_get_struct::<pg_sys::FormData_pg_statistic>(row);
            Self {
                frequent: entries(pg_sys::STATISTIC_KIND_MCV, values | shares),
                bounds: bounds.into_iter().map(|(bound, _)| bound).collect(),
                share_with_value: 1.0 - f64::from((*column).stanullfrac),
            }
        }
    }

    /// Each value, with the share of the rows that it stands for.
    pub fn shares(self) -> impl Iterator<Item = (T, f64)> {
        let rest = self.share_with_value - self.frequent.iter().map(|each| each.1).sum::<f64>();
        let of_a_bound = rest / self.bounds.len() as f64;
        self.bounds.into_iter().map(move |bound| (bound, of_a_bound)).chain(self.frequent)
    }
}
