/* faults.h - what a change of conditions does to the jobs and transfers that are under way. */
#ifndef PBSGRID_GRID_FAULTS_H
#define PBSGRID_GRID_FAULTS_H

#include "grid/state/grid.h"

/* Brings the nodes, routes and replicas that schedulers see in line with the conditions. */
void faults_apply_conditions(struct grid *grid);

/* Cancels what the conditions no longer allow, and has it planned again. */
void faults_review(struct grid *grid);

/* Makes the timeline's changes that are due, and does both. */
void faults_follow_timeline(struct grid *grid);

#endif
