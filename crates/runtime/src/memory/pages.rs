//! Memory from the system: arenas and large blocks, on huge pages once there is enough to outgrow the TLB.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::c_void;
use std::sync::{LazyLock, Once};

use super::Address;

/// That of a huge page.
pub(super) const ARENA_SIZE: usize = 2 << 20;
const PAGE_SIZE: usize = 4 << 10;
/// A huge page is resident as a whole, so a smaller block would waste too much of its last one.
const LEAST_HUGE_BLOCK: usize = 2 * ARENA_SIZE;

/// Arenas are mapped directly, so that freeing one gives the memory back for CPython to use.
pub(super) fn map_arena() -> Address {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
    let mapped = unsafe { libc::mmap(std::ptr::null_mut(), 2 * ARENA_SIZE, protection, flags, -1, 0) };
    if mapped == libc::MAP_FAILED {
        handle_alloc_error(Layout::new::<[u8; ARENA_SIZE]>());
    }
    let mapped = Address::of(mapped);
    let arena = Address(mapped.0.next_multiple_of(ARENA_SIZE));
    let before = arena.0 - mapped.0;
    unmap(mapped, before);
    unmap(arena.plus(ARENA_SIZE), ARENA_SIZE - before);
    arena
}

/// The pages came from [`map_arena`], and nothing in them is used again.
pub(super) fn unmap(start: Address, size: usize) {
    if size != 0 {
        // SAFETY: the caller has finished with them.
        unsafe { libc::munmap(start.pointer(), size) };
    }
}

/// The system is free to ignore this.
pub(super) fn ask_for_huge_pages(start: Address, size: usize) {
    let offset = start.0 % PAGE_SIZE;
    // SAFETY: this advice changes no contents.
    unsafe { libc::madvise(Address(start.0 - offset).pointer(), offset + size, libc::MADV_HUGEPAGE) };
}

/// As `realloc`, but a size of zero frees. The block is null or came from here.
pub(crate) fn resize_with_malloc(block: Address, size: usize) -> Address {
    if size == 0 {
        // SAFETY: the block came from `realloc` below, and its owner has finished with it.
        unsafe { libc::free(block.pointer()) };
        return Address::NULL;
    }
    static TAUGHT: Once = Once::new();
    TAUGHT.call_once(keep_freed_pages);
    // SAFETY: the block is null or came from here.
    let resized = Address::of(unsafe { libc::realloc(block.pointer(), size) });
    if size >= LEAST_HUGE_BLOCK && !resized.is_null() {
        // Advice on only a part would split the mapping, which `realloc` could then no longer move whole.
        // SAFETY: it is a live block of `malloc`'s.
        ask_for_huge_pages(resized, unsafe { libc::malloc_usable_size(resized.pointer()) });
    }
    resized
}

/// glibc keeps twice as much free memory as the largest block that has been freed, and at first only 128 kB. A loop
/// that builds a table in each lap would have the system clear its pages every time.
fn keep_freed_pages() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(ARENA_SIZE)));
}

/// Undoes `FZ_QUARANTINE`, if the process runs under AddressSanitizer.
pub(crate) fn end_quarantine(arena: Address) {
    type Unpoison = unsafe extern "C" fn(*const c_void, usize);
    static UNPOISON: LazyLock<Option<Unpoison>> = LazyLock::new(|| {
        // SAFETY: the result is null, or the sanitizer's function, which has this type.
        unsafe {
            let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"__asan_unpoison_memory_region".as_ptr());
            std::mem::transmute::<*mut c_void, Option<Unpoison>>(symbol)
        }
    });
    if let Some(unpoison) = *UNPOISON {
        // SAFETY: the arena is mapped, and this long.
        unsafe { unpoison(arena.pointer(), ARENA_SIZE) };
    }
}
