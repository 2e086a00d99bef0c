/* The program lives in libkeelson, so that it and loadable plugins share one copy of the library.
 */
#include <keelson/app.h>

int main(int argc, char **argv)
{
    return keel_main(argc, argv);
}
