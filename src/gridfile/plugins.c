#include "gridfile/plugins.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY "pbsgrid_plugin"
#define BUILD_COMMAND "cc -shared -fPIC $(pbs-config --cflags) FILE.c -o FILE.so"

static int explain_failure(const char *path, struct error *err)
{
    const char *cause = dlerror();

    if (g_str_has_prefix(cause, path) && g_str_has_prefix(cause + strlen(path), ": "))
        cause += strlen(path) + strlen(": ");
    if (strstr(cause, "undefined symbol"))
        return error_set(err, ERR_INVALID,
                         "%s; it is misspelt, from a library that was not linked, or from a later "
                         "pbsgrid",
                         cause);
    return error_set(err, ERR_INVALID, "%s; a plug-in is built with: " BUILD_COMMAND, cause);
}

static int load(struct plugins *plugins, const char *path, struct error *err)
{
    struct stat status;

    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return error_set(err, ERR_INVALID, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERR_INVALID, "it is not a file");

    /* RTLD_NOW, so that a missing function shows now and not in the middle of a run. */
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        return explain_failure(path, err);
    for (size_t i = 0; i < plugins->count; i++)
        if (plugins->handles[i] == handle)
            return dlclose(handle);
    plugins->paths = g_renew(char *, plugins->paths, plugins->count + 1);
    plugins->handles = g_renew(void *, plugins->handles, plugins->count + 1);
    plugins->paths[plugins->count] = g_strdup(path);
    plugins->handles[plugins->count++] = handle;

    const struct pbsgrid_plugin *plugin = dlsym(handle, ENTRY);

    if (!plugin)
        return error_set(err, ERR_INVALID,
                         "it lacks the symbol " ENTRY "; define const struct " ENTRY " " ENTRY);
    if (!plugins->policies)
        plugins->policies = policy_set_create();
    return policy_set_add(plugins->policies, plugin, err);
}

int plugins_load(struct plugins *plugins, const char *path, struct error *err)
{
    /* Given a bare name, dlopen would search the system's libraries. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);

    return load(plugins, absolute, err) < 0 ? error_prefix(err, "plug-in %s: ", path) : 0;
}

void plugins_clear(struct plugins *plugins)
{
    policy_set_destroy(plugins->policies);
    for (size_t i = 0; i < plugins->count; i++) {
        dlclose(plugins->handles[i]);
        g_free(plugins->paths[i]);
    }
    g_free((void *)plugins->handles);
    g_free((void *)plugins->paths);
    *plugins = (struct plugins){ 0 };
}
