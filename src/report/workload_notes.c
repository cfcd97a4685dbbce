/* What the pages of a replay and of a comparison both say of the workload. */
#include "report/sections.h"

#include "results/waiting_report.h"
#include "text/wording.h"

char *input_names(const json_t *summary)
{
    const json_t *names = json_object_get(json_object_get(summary, "inputs"), "workload");
    const size_t count = json_array_size(names);
    const char *first = text_at(json_array_get(names, 0), NULL);

    if (count > 1)
        return g_strdup_printf("%s to %s (%s files)", first,
                               text_at(json_array_get(names, count - 1), NULL),
                               count_of((int64_t)count).text);
    return g_strdup(g_str_equal(first, "-") ? "standard input" : first);
}

void section_recorded_causes(xmlNodePtr content, json_t *summary)
{
    json_t *causes = json_object_get(summary, "recorded_waiting");
    const char *key;
    json_t *share;

    if (json_object_size(causes) == 0)
        return;

    xmlNodePtr section = page_section(
        content, "causes", "Why the real jobs waited",
        "Shares of the recorded wait, from the record alone and without a simulation.");
    xmlNodePtr bars = page_add(section, "dl", "bars reasons");

    json_object_foreach(causes, key, share)
    {
        if (!(json_number_value(share) > 0))
            continue;
        page_say(bars, "dt", NULL, "%s", waiting_cause_words(key));
        page_bar(page_add(bars, "dd", NULL), "amber", json_number_value(share),
                 percent_of(json_number_value(share)).text);
    }
    page_say(section, "p", "conclusion", "%s", text_at(summary, "recorded_conclusion", NULL));
}
