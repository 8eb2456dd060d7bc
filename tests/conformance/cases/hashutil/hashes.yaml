# Each case makes many calls from one template, and shows their results as the arguments of a state.
.show: &show
  calls: [state.show_sls main]

hashes-and-numbers:
  <<: *show
  files: {data: "one\ntwo\n"}
  sls: |
    show:
      test.nop:
        - hashutil: {{ [
            salt.hashutil.digest('ü'), salt.hashutil.digest('a', 'sha512'), salt.hashutil.md5_digest(''),
            salt.hashutil.sha256_digest('a'), salt.hashutil.sha512_digest('a'),
            salt.hashutil.digest_file('/scratch/data', 'sha256'), salt.hashutil.base64_b64encode('ü' * 60),
            salt.hashutil.base64_encodestring('ü' * 60), salt.hashutil.base64_encodefile('/scratch/data'),
            salt.hashutil.base64_b64decode('w7w='), salt.hashutil.base64_decodestring('YQ==\n'),
            salt.hashutil.base64_decodefile('YWJj\n', '/scratch/decoded'), salt.hashutil.hmac_compute('m', 'k'),
            salt.hashutil.hmac_signature('m', 'k', 'tlBCx3G4OLGEIu6CJw0uQHHZnZR1Kt+kYo8TMPZ8eT0='),
            salt.hashutil.hmac_signature('m', 'k', salt.hashutil.hmac_compute('m', 'k')),
            salt.hashutil.github_signature('m', 'k', 'sha256=' ~ salt.hashutil.hmac_compute('m', 'k'))] | json }}
        - random: {{ [
            salt.random.hash('a'), salt.random.hash('a', 'sha1'), salt.random.str_encode('ü'),
            salt.random.seed(), salt.random.seed(60), salt.random.seed(1024, 'x' * 3000), salt.random.seed(2 ** 40, 7),
            salt.random.rand_int(5, 500, 0), salt.random.rand_int(-9, 9, -2 ** 40), salt.random.rand_int(3, 3),
            salt.random.sample(range(100) | list, 3, 'a'), salt.random.sample(range(80) | list, 8, 'b'),
            salt.random.shuffle(range(700) | list, 'c'), salt.random.get_str(4, 'a'), salt.random.get_str() | length,
            salt.random.shadow_hash('pepper', 'secret'), salt.random.shadow_hash('ab', 'secret', 'md5')] | json }}
        - test: {{ [
            salt.test.arg(1, a=[2]), salt.test.kwarg(a=1), salt.test.arg_type(1, 'a', b=None), salt.test.arg_repr('a', b=1),
            salt.test.true(), salt.test.false(), salt.test.fib(50)[0], salt.test.cross_test('test.echo', ['a']),
            salt.test.try('test.exception'), salt.test.assertion(1), salt.test.random_hash() | length,
            salt.test.collatz(6)[0] | map('int') | list, salt.test.provider('pkg'), salt.test.provider('service'),
            salt.test.provider('user'), salt.test.provider('file'), salt.test.provider('no'),
            salt.sys.list_functions('log'), salt.sys.list_functions('hashutil.*digest'), salt.sys.list_modules('pilla*'),
            salt.sys.list_state_functions('grains'), salt.sys.list_state_modules('cmd'),
            salt.sys.argspec('random.rand_int'), salt.sys.doc('test.ping') | list] | json }}
