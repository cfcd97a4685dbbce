#include "live/login_path.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_NAME "pbsgrid.bash"
#define EARLIER "PBSGRID_BASH_ENV"

int login_path_write(const char *folder, const char *programs, struct error *err)
{
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    g_autofree char *quoted = g_shell_quote(programs);
    g_autofree char *text =
        g_strdup_printf("eval \"pbsgrid_earlier=\\\"${" EARLIER "-}\\\"\"\n"
                        "if [ -r \"$pbsgrid_earlier\" ]; then . \"$pbsgrid_earlier\"; fi\n"
                        "unset pbsgrid_earlier\n"
                        "if shopt -q login_shell && [[ :$PATH: != *:%s:* ]]; then\n"
                        "    export PATH=%s:$PATH\n"
                        "fi\n",
                        quoted, quoted);
    g_autoptr(GError) failure = NULL;

    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                 &failure))
        return 0;
    return error_set(err, ERR_SYSTEM, "%s", failure->message);
}

GStrv login_path_apply(GStrv environment, const char *folder)
{
    g_autofree char *earlier = g_strdup(g_environ_getenv(environment, "BASH_ENV"));
    g_autoptr(GString) value = g_string_new(NULL);

    /* Bash expands the value as if it stood in double quotes. */
    for (const char *next = folder; *next; next++) {
        if (strchr("$`\"\\", *next))
            g_string_append_c(value, '\\');
        g_string_append_c(value, *next);
    }
    g_string_append(value, "/" FILE_NAME);
    /* One of these files would read itself for ever. */
    if (earlier && !g_str_has_suffix(earlier, "/" FILE_NAME))
        environment = g_environ_setenv(environment, EARLIER, earlier, true);
    return g_environ_setenv(environment, "BASH_ENV", value->str, true);
}
