/*
 * The lines of /etc/hosts. As for the resolver, names match in any case, and addresses in any spelling. Where `names`
 * is a text, it may hold several between spaces.
 */
#pragma once

#include "states/kit/edit/document.h"

bool hosts_is_address(struct arena *arena, const char *text);
bool hosts_same_address(struct arena *arena, const char *a, const char *b);

/* As hosts.list_hosts: {address: {aliases, comment}}, with each comment line under a key of its own. */
struct value *hosts_by_address(struct document *hosts);
struct value *hosts_names_of(struct document *hosts, const char *address);
/* The addresses that have any of the names. */
struct value *hosts_addresses_of(struct document *hosts, const char *names);
bool hosts_has_names(struct document *hosts, const char *address, const char *names);

/* Each returns whether it changed the file. */
bool hosts_add_names(struct document *hosts, const char *address, const char *names);
bool hosts_remove_names(struct document *hosts, const char *address, const char *names);
/* On the address's first line that has one of the names, unless any of its lines has that comment. */
bool hosts_set_comment(struct document *hosts, const char *address, const char *names, const char *comment);
/* Leaves one line for the address, or none for no names. */
void hosts_set_names(struct document *hosts, const char *address, const struct value *names);
