#include "resource/node_choice.h"

static struct node_rank fewest_free(const struct node *node, int64_t free_cores)
{
    (void)node;
    return (struct node_rank){ { free_cores } };
}

static struct node_rank most_free(const struct node *node, int64_t free_cores)
{
    (void)node;
    return (struct node_rank){ { -free_cores } };
}

static struct node_rank least_equipped(const struct node *node, int64_t free_cores)
{
    (void)free_cores;
    return (struct node_rank){ { node->gpus, node->memory, node->cores } };
}

static const struct node_choice choices[] = {
    { "first-fit", NULL },
    { "best-fit", fewest_free },
    { "worst-fit", most_free },
    { "smallest", least_equipped },
};

const struct node_choice *node_choice_find(const char *name, struct error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (g_ascii_strcasecmp(name, choices[i].name) == 0)
            return &choices[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", choices[i].name);
    }
    error_set(err, ERR_INVALID, "node-choice \"%s\" is not one of %s", name, known->str);
    return NULL;
}
