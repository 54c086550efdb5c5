/* A sleeping thread that keeps the rank's last known time fresh, and notices stalls for TARRY_HANG_AFTER. */
#pragma once

void watchdog_start(void);
void watchdog_stop(void);
/* Notes the time in the rank's state. Only while the watchdog does not run. */
void watchdog_beat(void);
