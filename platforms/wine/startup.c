/* Stands in for the static part of Microsoft's C runtime, which only Visual Studio has. */
#include <windows.h>

/* The linker asks for this wherever floats are used. */
int _fltused;

/* Thread-local storage. The linker sorts sections by what follows the "$", so each pair of markers
   encloses what Rust puts there: the variables, and the callbacks that drop them. */
#define IN_SECTION(name) __attribute__((section(name), used))
IN_SECTION(".tls") char variables_begin = 0;
IN_SECTION(".tls$ZZZ") char variables_end = 0;
IN_SECTION(".CRT$XLA") const PIMAGE_TLS_CALLBACK callbacks_begin[1] = {NULL};
IN_SECTION(".CRT$XLZ") const PIMAGE_TLS_CALLBACK callbacks_end[1] = {NULL};
ULONG _tls_index;
const IMAGE_TLS_DIRECTORY _tls_used = {
    .StartAddressOfRawData = (ULONG_PTR)&variables_begin,
    .EndAddressOfRawData = (ULONG_PTR)&variables_end,
    .AddressOfIndex = (ULONG_PTR)&_tls_index,
    .AddressOfCallBacks = (ULONG_PTR)(callbacks_begin + 1),
};

/* A panic is a C++ exception, whose type points at this table of std::type_info. */
const void *type_info_methods __asm__("\"??_7type_info@@6B@\"") = NULL;

/* GCC's library has the same stack probe under another name. */
__attribute__((naked)) void __chkstk(void) { __asm__("jmp ___chkstk_ms"); }

BOOL WINAPI _DllMainCRTStartup(HINSTANCE library, DWORD reason, void *reserved) { return TRUE; }
