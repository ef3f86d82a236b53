/* Waits for libcurl's sockets with epoll, so that a wake-up costs the same with hundreds of connections as with one. */
#include "io/remote/transfers.h"

#include <math.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "io/remote/exchange.h"

/* Beyond the second, the handshakes of more TLS connections cost more time than those save. */
enum { MOST_TRANSFERS = 512, MOST_SECURE_TRANSFERS = 256 };
static const double LOOK_SECONDS = 0.05; /* How often stalled and abandoned requests are looked for. */

typedef struct {
    dr_exchange exchange; /* First, since libcurl hands it back. Its request is NULL in a free slot. */
    bool is_running;
    double due; /* Of the next try. */
} slot;

struct dr_transfers {
    CURLM *multi;
    int epoll, waker;
    double curl_due, slots_due;
    int event_count;
    struct epoll_event events[MOST_TRANSFERS];
    size_t room, used;
    slot slots[MOST_TRANSFERS];
};

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *transfers, void *unused) {
    (void)easy;
    (void)unused;
    const dr_transfers *t = transfers;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                .data.fd = socket};
    /* If this fails, the request stalls and is tried again. */
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(t->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(t->epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(t->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *transfers) {
    (void)multi;
    ((dr_transfers *)transfers)->curl_due =
        milliseconds < 0 ? INFINITY : dr_monotonic_seconds() + (double)milliseconds / 1000;
    return 0;
}

/* Most descriptors are left to the program. */
static size_t count_room(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return MOST_TRANSFERS;
    return DR_MAX(DR_MIN(limit.rlim_cur / 3, MOST_TRANSFERS), 1);
}

dr_status dr_transfers_new(dr_transfers **out, dr_error *err) {
    dr_transfers *t = *out = calloc(1, sizeof *t);
    if (!t) return dr_fail_nomem(err);
    t->room = count_room();
    t->curl_due = INFINITY;
    t->epoll = epoll_create1(EPOLL_CLOEXEC);
    t->waker = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    t->multi = dr_curl.multi_init();
    struct epoll_event woken = {.events = EPOLLIN, .data.fd = t->waker};
    if (!t->multi || epoll_ctl(t->epoll, EPOLL_CTL_ADD, t->waker, &woken) != 0) {
        dr_transfers_free(t);
        *out = NULL;
        return dr_fail(err, DR_ERR_NOMEM, "no memory or no file descriptors are left for reading a URL");
    }
    dr_curl.multi_setopt(t->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    dr_curl.multi_setopt(t->multi, CURLMOPT_SOCKETDATA, t);
    dr_curl.multi_setopt(t->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    dr_curl.multi_setopt(t->multi, CURLMOPT_TIMERDATA, t);
    dr_curl.multi_setopt(t->multi, CURLMOPT_MAXCONNECTS, (long)t->room);
    return DR_OK;
}

void dr_transfers_free(dr_transfers *t) {
    for (size_t i = 0; i < t->room; i++) dr_curl.easy_cleanup(t->slots[i].exchange.easy);
    dr_curl.multi_cleanup(t->multi);
    if (t->epoll >= 0) close(t->epoll);
    if (t->waker >= 0) close(t->waker);
    free(t);
}

bool dr_transfers_have_room(const dr_transfers *t, const dr_request *request) {
    return t->used < (dr_site_is_secure(request->site) ? DR_MIN(t->room, MOST_SECURE_TRANSFERS) : t->room);
}

bool dr_transfers_are_idle(const dr_transfers *t) { return t->used == 0; }

void dr_transfers_add(dr_transfers *t, dr_request *request) {
    slot *s = t->slots;
    while (s->exchange.request) s++;
    *s = (slot){.exchange = {.request = request, .easy = s->exchange.easy}};
    t->used++;
    t->slots_due = 0;
}

static void finish(dr_transfers *t, slot *s) {
    dr_exchange_free(&s->exchange);
    dr_request_finish(s->exchange.request, &s->exchange.error);
    s->exchange.request = NULL;
    t->used--;
}

static void start_try(dr_transfers *t, slot *s) {
    dr_exchange *x = &s->exchange;
    if (!x->easy) x->easy = dr_curl.easy_init();
    s->is_running = dr_exchange_start_try(x) && dr_curl.multi_add_handle(t->multi, x->easy) == CURLM_OK;
    if (s->is_running) return;
    dr_exchange_fail(x, DR_ERR_NOMEM, "out of memory");
    finish(t, s);
}

static void stop_try(dr_transfers *t, slot *s) {
    if (s->is_running) dr_curl.multi_remove_handle(t->multi, s->exchange.easy);
    s->is_running = false;
}

static void end_try(dr_transfers *t, slot *s, CURLcode result) {
    double delay;
    stop_try(t, s);
    if (dr_exchange_end_try(&s->exchange, result, &delay)) {
        finish(t, s);
        return;
    }
    /* It keeps its slot meanwhile, so a server that asks us to slow down gets fewer requests. */
    s->due = dr_monotonic_seconds() + delay;
    t->slots_due = fmin(t->slots_due, s->due);
}

static void look_at_slots(dr_transfers *t, double now) {
    t->slots_due = now + LOOK_SECONDS;
    for (slot *s = t->slots; s < t->slots + t->room; s++) {
        if (!s->exchange.request) continue;
        if (s->exchange.request->references == 0 && !(s->is_running && s->exchange.is_resolving)) {
            stop_try(t, s);
            finish(t, s);
        } else if (s->is_running) {
            if (dr_exchange_has_stalled(&s->exchange, now)) end_try(t, s, CURLE_OPERATION_TIMEDOUT);
        } else if (s->due <= now) {
            start_try(t, s);
        } else {
            t->slots_due = fmin(t->slots_due, s->due);
        }
    }
}

static void collect_results(dr_transfers *t) {
    for (const CURLMsg *message; (message = dr_curl.multi_info_read(t->multi, &(int){0}));) {
        char *own = NULL;
        dr_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &own);
        end_try(t, (slot *)own, message->data.result);
    }
}

void dr_transfers_work(dr_transfers *t) {
    /* Taken first, so that time which this thread spends is not held against a server. */
    double now = dr_monotonic_seconds();
    for (const struct epoll_event *event = t->events; event < t->events + t->event_count; event++) {
        if (event->data.fd == t->waker)
            eventfd_read(t->waker, &(eventfd_t){0});
        else
            dr_curl.multi_socket_action(t->multi, event->data.fd, 0, &(int){0});
    }
    t->event_count = 0;
    collect_results(t);
    if (now >= t->slots_due) look_at_slots(t, now);
    if (dr_monotonic_seconds() >= t->curl_due) {
        t->curl_due = INFINITY;
        dr_curl.multi_socket_action(t->multi, CURL_SOCKET_TIMEOUT, 0, &(int){0});
        collect_results(t);
    }
}

void dr_transfers_sleep(dr_transfers *t) {
    double due = fmin(t->curl_due, t->used ? t->slots_due : INFINITY);
    double seconds = fmin(fmax(due - dr_monotonic_seconds(), 0), 1);
    int count = epoll_wait(t->epoll, t->events, MOST_TRANSFERS, (int)ceil(seconds * 1000));
    t->event_count = DR_MAX(count, 0);
}

void dr_transfers_wake(const dr_transfers *t) { eventfd_write(t->waker, 1); }
