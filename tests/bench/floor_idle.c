/* The least that a connected minion must hold: a subscription, one answered request, and one RSA signature.
 * usage: floor_idle PUBLISH_ENDPOINT REQUEST_ENDPOINT PRIVATE_KEY */
#include <err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <stdio.h>
#include <zmq.h>

#include "common/os/libraries.h"

static void sign(const char *key_path)
{
    FILE *file = fopen(key_path, "r");
    if (!file)
        err(1, "%s", key_path);
    EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, NULL, NULL);
    fclose(file);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    unsigned char signature[512];
    size_t length = sizeof signature;
    if (EVP_DigestSignInit(context, NULL, EVP_sha1(), NULL, key) != 1 ||
        EVP_DigestSign(context, signature, &length, (const unsigned char *)"salt", 4) != 1)
        errx(1, "cannot sign with %s", key_path);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: floor_idle PUBLISH_ENDPOINT REQUEST_ENDPOINT PRIVATE_KEY");
    libraries_release_pages();
    sign(argv[3]);
    void *context = zmq_ctx_new();
    void *jobs = zmq_socket(context, ZMQ_SUB);
    void *requests = zmq_socket(context, ZMQ_REQ);
    char message[4096];
    /* An empty MessagePack map, which the master answers with a refusal. */
    if (zmq_setsockopt(jobs, ZMQ_SUBSCRIBE, "", 0) < 0 || zmq_connect(jobs, argv[1]) < 0 ||
        zmq_connect(requests, argv[2]) < 0 || zmq_send(requests, "\x80", 1, 0) < 0 ||
        zmq_recv(requests, message, sizeof message, 0) < 0)
        err(1, "reach the master");
    while (zmq_recv(jobs, message, sizeof message, 0) >= 0)
        continue;
    err(1, "receive");
}
