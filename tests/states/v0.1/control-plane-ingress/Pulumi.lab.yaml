encryptionsalt: v1:UD/aMNwaMho=:v1:QfVFnVtWewNSZDcs:eKzEbQvigsbemVx1khD+ZflpmR41ng==
