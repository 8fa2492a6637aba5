/* The speed limit for planning. Prints the nanoseconds that C takes to draw one transition from an
 * alias table and apply one Q-update, on a table of Taxi's size. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define N_STATES 500
#define N_ACTIONS 6
#define N_SLOTS 2000
#define N_UPDATES 40000000

static struct { uint32_t threshold, alias; } slots[N_SLOTS];
static struct { uint32_t pair, next_row; double reward; } transitions[N_SLOTS];
static double values[N_STATES * N_ACTIONS];

/* SplitMix64 at a counter. */
static inline uint64_t random_bits(uint64_t counter) {
    uint64_t x = counter * 0x9E3779B97F4A7C15ULL;
    x ^= x >> 30, x *= 0xBF58476D1CE4E5B9ULL;
    x ^= x >> 27, x *= 0x94D049BB133111EBULL;
    return x ^ x >> 31;
}

int main(void) {
    uint64_t counter = 0;
    for (int k = 0; k < N_SLOTS; k++) {
        slots[k].threshold = (uint32_t)random_bits(++counter);
        slots[k].alias = random_bits(++counter) % N_SLOTS;
        transitions[k].pair = random_bits(++counter) % (N_STATES * N_ACTIONS);
        transitions[k].next_row = random_bits(++counter) % N_STATES * N_ACTIONS;
        transitions[k].reward = -1.0;
    }
    clock_t began = clock();
    for (int update = 0; update < N_UPDATES; update++) {
        uint64_t bits = random_bits(++counter);
        uint32_t k = (bits >> 32) * N_SLOTS >> 32;
        k += (slots[k].alias - k) * ((uint32_t)bits >= slots[k].threshold);
        const double *next = &values[transitions[k].next_row];
        double future = next[0];
        for (int action = 1; action < N_ACTIONS; action++)
            future = next[action] > future ? next[action] : future;
        double *value = &values[transitions[k].pair];
        *value += 0.1 * (transitions[k].reward + 0.99 * future - *value);
    }
    double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
    printf("%.3f\n", seconds * 1e9 / N_UPDATES);
    return values[transitions[0].pair] > 0; /* so that the compiler must keep the loop */
}
