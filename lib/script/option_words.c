/* Reads the words of a command line or a directive into a request. */
#include "lib/base/typography.h"
#include "lib/script/openpbs_options.h"
#include "lib/script/qsub_options.h"

#include <stdio.h>
#include <string.h>

static int read_operand(struct job_request *request, const char *word, int32_t line,
                        struct error *err)
{
    const struct lookalike *found = lookalike_at(word);

    if (found && found->plain == '-')
        return lookalike_refuse(found, err);
    if (line)
        job_request_warn(request, line, "\"%.200s\" ignored: it belongs to no option", word);
    else if (request->script)
        return error_set(err, ERR_USAGE, "\"%s\" is a second script; pass arguments with -F", word);
    else
        request->script = word;
    return 0;
}

static int refuse_option(struct job_request *request, const char *letter, struct error *err)
{
    const struct lookalike *found = lookalike_at(letter);

    if (found)
        return lookalike_refuse(found, err);
    if (request->dialect == DIALECT_OPENPBS) {
        snprintf(request->complaint, sizeof request->complaint, "invalid option -- '%c'",
                 *letter > 0 ? *letter : '?');
        return error_set(err, ERR_USAGE, "OpenPBS's qsub has no option -%.200s", letter);
    }
    if (*letter == '-' || (unsigned char)*letter >= 0x80)
        return error_set(err, ERR_USAGE, "invalid option -%.200s", letter);
    snprintf(request->complaint, sizeof request->complaint,
             "qsub: invalid option -- '%c'\n[exiting]", *letter);
    return error_set(err, ERR_USAGE, "invalid option -- '%c'", *letter);
}

/* Reads one word of options, as in -Vjoe. Returns how many words that took, or -1. */
static int read_options(struct option_use *use, const char *word, const char *next)
{
    const bool openpbs = use->request->dialect == DIALECT_OPENPBS;
    __typeof__(qsub_option_apply) *const apply = openpbs ? openpbs_option_apply : qsub_option_apply;

    for (const char *letter = word + 1; *letter; letter++) {
        use->option = (openpbs ? openpbs_option_find : qsub_option_find)(*letter);
        if (!use->option)
            return refuse_option(use->request, letter, use->err);
        if (!use->option->read) {
            if (apply(use, NULL) < 0)
                return -1;
        } else if (letter[1]) {
            return apply(use, letter + 1) < 0 ? -1 : 1;
        } else if (next) {
            return apply(use, next) < 0 ? -1 : 2;
        } else {
            if (openpbs)
                snprintf(use->request->complaint, sizeof use->request->complaint,
                         "option requires an argument -- '%c'", *letter);
            return error_set(use->err, ERR_USAGE, "option -%c has no argument: give one%s", *letter,
                             use->line ? ", or remove the directive" : "");
        }
    }
    return 1;
}

int job_request_read(struct job_request *request, char *const *words, size_t count, int32_t line,
                     struct error *err)
{
    struct option_use use = { .request = request, .line = line, .err = err };
    bool options_ended = false;

    for (size_t i = 0; i < count;) {
        const char *word = words[i];
        int taken = 1;

        if (request->takes_program && !line && !request->script && strcmp(word, "--") == 0) {
            request->program = words + i + 1;
            request->program_words = count - i - 1;
            return 0;
        }
        if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1])
            taken = read_options(&use, word, i + 1 < count ? words[i + 1] : NULL);
        else if (read_operand(request, word, line, err) < 0)
            taken = -1;
        if (taken < 0) {
            request->error_line = line;
            return -1;
        }
        i += (size_t)taken;
    }
    return 0;
}
