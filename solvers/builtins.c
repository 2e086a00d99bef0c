#include <keelson/keelson.h>
