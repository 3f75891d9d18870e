#include "server/print_error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "server/standard_streams.h"

bool print_error(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++) /* The message may quote a command-line argument. */
        *c = (char)(iscntrl((unsigned char)*c) ? '?' : *c);
    char message[sizeof line + sizeof "loopscope: \n"];
    (void)snprintf(message, sizeof message, "loopscope: %s\n", line);
    write_to_fd(text_from_string(message), STDERR_FILENO);
    return false;
}
