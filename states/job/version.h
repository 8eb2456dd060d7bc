/* The Salt release whose behaviour pinch follows. Masters and state trees compare it. */
#pragma once

#define SALT_VERSION_MAJOR 3008
#define SALT_VERSION_MINOR 6
#define SALT_VERSION "3008.6"
