/* The entry point of a Rust program, which reads its arguments from Windows itself. */
#include <windows.h>

int main(int count, char **arguments);

void mainCRTStartup(void) { ExitProcess(main(0, NULL)); }
