#include "mom/setting.h"

#include "live/folder.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* For an account that has none. Others may be able to write the system's folder itself. */
#define SPARE_HOME FOLDER_MOM_PRIVATE "/home"

/* An account in a container may have no entry, or no home. */
void setting_find(struct setting *setting)
{
    const struct passwd *account = getpwuid(geteuid());
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    const char *home = g_get_home_dir();

    setting->system = g_get_current_dir();
    setting->commands = g_strdup(setting->system);
    setting->programs = g_path_get_dirname(program ? program : "/usr/bin/pbs_mom");
    setting->shell = g_strdup(account ? account->pw_shell : "");
    if (g_file_test(home, G_FILE_TEST_IS_DIR)) {
        setting->home = g_strdup(home);
    } else {
        setting->home = g_build_filename(setting->system, SPARE_HOME, NULL);
        setting->homeless = true;
        mkdir(setting->home, S_IRWXU);
    }
}

void setting_clear(struct setting *setting)
{
    g_free(setting->system);
    g_free(setting->commands);
    g_free(setting->programs);
    g_free(setting->home);
    g_free(setting->shell);
}
