//! Measures the heap that a value holds by counting what dropping it frees.
//!
//! Counting is off in timed code, which pays one predictable branch for each call. The count is of
//! requested bytes, without the system allocator's own overhead, so it errs in the peer's favour.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

static COUNTING: AtomicBool = AtomicBool::new(false);
static FREED: AtomicIsize = AtomicIsize::new(0);

struct Counter;

#[global_allocator]
static ALLOCATOR: Counter = Counter;

#[inline(always)]
fn count(freed: isize) {
    if COUNTING.load(Relaxed) {
        FREED.fetch_add(freed, Relaxed);
    }
}

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(-(layout.size() as isize));
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(-(layout.size() as isize));
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(layout.size() as isize - size as isize);
        unsafe { System.realloc(ptr, layout, size) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        count(layout.size() as isize);
        unsafe { System.dealloc(ptr, layout) }
    }
}

/// Drops `value` and returns the bytes that this freed.
pub fn held_by<T>(value: T) -> isize {
    COUNTING.store(true, Relaxed);
    drop(value);
    COUNTING.store(false, Relaxed);
    FREED.swap(0, Relaxed)
}
