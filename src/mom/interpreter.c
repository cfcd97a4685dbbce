#include "mom/interpreter.h"

#include "lib/base/units.h"
#include "lib/script/job_values.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"

enum shell_kind shell_kind_of(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);

    if (word_listed("sh ash dash bash ksh ksh93 mksh zsh", name))
        return SHELL_BOURNE;
    return word_listed("csh tcsh", name) ? SHELL_C : SHELL_NONE;
}

/* Empty if there is none. */
static char *first_line(const char *path)
{
    char line[PATH_MAX] = "";
    FILE *file = fopen(path, "re");

    if (file && !fgets(line, sizeof line, file))
        *line = '\0';
    if (file)
        fclose(file);
    return g_strndup(line, strcspn(line, "\n"));
}

/* Bash has its own cure: see live/login_path.h. */
static bool is_other_login_shell(const char *program, const char *option)
{
    return shell_kind_of(program) == SHELL_BOURNE && !g_str_has_suffix(program, "bash") &&
           g_regex_match_simple("^(--login|-[a-z]*l[a-z]*)$", option, 0, 0);
}

void interpreter_add_words(GStrvBuilder *words, const char *script, const char *shell,
                           const char *programs)
{
    g_autofree char *line = first_line(script);
    char *rest = g_str_has_prefix(line, "#!") ? g_strstrip(line + strlen("#!")) : NULL;
    const char *program = rest && *rest ? strsep(&rest, BLANKS) : NULL;
    const char *option = program && rest ? rest + strspn(rest, BLANKS) : NULL;

    if (!g_str_has_prefix(line, ELFMAG))
        g_strv_builder_add(words, program ? program : shell);
    if (option)
        g_strv_builder_add(words, option);
    if (option && is_other_login_shell(program, option)) {
        g_autofree char *quoted = g_shell_quote(programs);
        g_autofree char *command = g_strdup_printf("export PATH=%s:\"$PATH\"; . \"$0\"", quoted);

        g_strv_builder_add(words, "-c");
        g_strv_builder_add(words, command);
    }
    g_strv_builder_add(words, script);
}
